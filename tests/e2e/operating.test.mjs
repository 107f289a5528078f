// The server as its operator sees it, and the agent's side of invitations, tokens and rates.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { withApi } from "./support/api.mjs";
import { agent, operate, root, scratch, serverCommand, until } from "./support/programs.mjs";
import { madeUpReport, reportFile } from "./support/uploads.mjs";

test("each request is counted, and logged as one JSON line with no token", () =>
  withApi({}, async (api) => {
    const { token, volunteer } = await api.succeed("POST", "/volunteers");
    await api.send(token, api.report("r", [{}, {}]));
    await api.call("GET", `/results?token=${token}`);
    await api.call("GET", `/results?${token}`);
    await api.call("GET", `/reports/${token}`);
    await api.call("GET", "/factors?%22%5C%0A%09%1B%C3%A9=1");
    const lines = () => api.output.stderr.split("\n").slice(0, -1).map((line) => JSON.parse(line));
    await until(() => lines().length === 8, "a line for each request");
    assert.ok(!api.output.stderr.includes(token.slice(0, 16)));
    const upload = lines().find((line) => line.path === "/api/v1/reports");
    assert.deepEqual([upload.method, upload.status, upload.volunteer, upload.client], ["POST", 200, volunteer, undefined]);
    assert.ok(upload.bytes_in > upload.bytes_out && upload.bytes_out > 0);

    const page = (await (await fetch(`${api.url}/metrics`)).text()).trim().split("\n");
    for (const line of page) assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.]+)$/);
    for (const line of [
      "culprit_results_total 2",
      "culprit_database_writable 1",
      'culprit_http_requests_total{route="GET /api/v1/results",status="400"} 2',
      'culprit_http_request_duration_seconds_count{route="POST /api/v1/reports"} 1',
    ]) {
      assert.ok(page.includes(line), line);
    }
  }));

test("one config file serves every command, however it was saved", async () => {
  const home = scratch({ ".config/culprit/server.conf": "\ufeff# Ours\r\n\r\nRegistration = Invitation \r\nquiet=yes\r\n" });
  await withApi({ home }, async (api) => {
    assert.equal((await api.call("POST", "/volunteers")).status, 403);
    const config = join(scratch({ conf: `db = ${api.db}\nlisten = 8080\n` }), "conf");
    assert.equal((await serverCommand(["volunteers", "--config", config, "--json"])).stdout, "[]\n");
    assert.equal(api.output.stderr, "");
  });
  for (const option of ["--registration=closed", "--registration=", "--connections=0", "--trusted-proxy=nginx", "--query-time=soon"]) {
    const { status, stderr } = await serverCommand(["serve", "--listen", "0", option]);
    assert.deepEqual([status, stderr.includes(option.split("=")[0])], [2, true]);
  }
});

test("the manual names every setting of serve", async () => {
  const manual = readFileSync(join(root, "docs/operating.md"), "utf8");
  for (const [, name] of (await serverCommand(["serve", "--help"])).stdout.matchAll(/^ {2}--([\w-]+)/gm)) {
    assert.match(manual, new RegExp(`\`(--)?${name}[\` ]`));
  }
});

test("an agent registers by invitation, and rotates and revokes its token", () =>
  withApi({ args: ["--registration", "invitation"] }, async (api) => {
    const home = scratch();
    const run = (...args) => agent([...args, "--server", api.url, "--yes"], { home });
    const uninvited = await run("submit", reportFile(madeUpReport("a")));
    assert.equal(uninvited.status, 2);
    assert.match(uninvited.stderr, /--invitation CODE/);
    assert.equal((await run("submit", "--invitation", await operate(api, "invite", "--trusted"))).status, 0);
    const { volunteer } = await api.get("/reports/a");
    assert.equal((await run("token")).stdout, `Volunteer ${volunteer}, trusted.\n`);

    assert.match((await run("token", "--rotate")).stdout, /new token is stored/);
    assert.equal((await run("submit", reportFile(madeUpReport("b")))).status, 0);
    assert.equal((await api.get("/reports/b")).volunteer, volunteer);
    assert.match((await run("forget", "--machine", "machine-of-a")).stdout, /Deleted 1 result/);

    assert.equal((await run("token", "--revoke")).status, 0);
    assert.match((await run("submit", reportFile(madeUpReport("c")))).stderr, /has been revoked/);
    const reissued = await operate(api, "rotate", volunteer);
    const rotated = (await run("token", "--rotate", "--token", reissued)).stdout.trim();
    assert.equal((await run("submit", "--token", rotated)).status, 0);
    assert.equal((await api.get("/reports/c")).volunteer, volunteer);
  }));

test("agents that are told to wait get everything in", () =>
  withApi({ args: ["--token-requests", "120"] }, async (api) => {
    const token = await api.register();
    await Promise.all(Array.from({ length: 130 }, () => api.call("GET", "/volunteers/me", { token })));
    const nodes = [0, 1, 2].map((node) => {
      const files = [0, 1].map((i) => reportFile(madeUpReport(`r${node}-${i}`)));
      return agent(["submit", ...files, "--server", api.url, "--yes"], { env: { CULPRIT_TOKEN: token } });
    });
    assert.deepEqual((await Promise.all(nodes)).map((node) => node.status), [0, 0, 0]);
    assert.equal((await api.get("/reports")).items.length, 6);
  }));
