// The packaged server.conf and nginx site, with the real nginx, server and agent on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import https from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { agent, root, scratch, start, startServer, toolchainsDir, until } from "./support/programs.mjs";
import { certificateFor, madeUpReport } from "./support/uploads.mjs";

const BATCH_BYTES_MAX = 8 * 1024 * 1024;
const nginx = join(toolchainsDir, "nginx/usr/sbin/nginx");

/** A packaged file, with the changes that an operator would make. Each must apply. */
function edited(path, changes) {
  return changes.reduce((content, [from, to]) => {
    assert.notEqual(content.replace(from, to), content, `${path} has no ${from}`);
    return content.replace(from, to);
  }, readFileSync(join(root, "packaging", path), "utf8"));
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

function startNginx(port, serverPort, tls) {
  const site = edited("nginx/nginx-site.conf", [
    ["127.0.0.1:8080", `127.0.0.1:${serverPort}`],
    ["listen 443", `listen 127.0.0.1:${port}`],
    [/listen \[::\].*/, ""],
    [/\/etc\/\S*fullchain.pem/, "cert"],
    [/\/etc\/\S*privkey.pem/, "key"],
  ]);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const main = `daemon off; master_process off; pid pid; events {} http { access_log off; ${temporary.join(" ")} ${site} }`;
  const folder = scratch({ "nginx.conf": main, ...tls });
  return start(nginx, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
}

describe("behind nginx", { skip: !existsSync(nginx) && "needs scripts/install-nginx" }, () => {
  const certificate = certificateFor("IP:127.0.0.1");
  let server, proxy, url;

  async function ask(path, { body, ...options } = {}) {
    const request = https.request(url + path, { ca: certificate.tls.cert, agent: false, ...options });
    const [reply] = await once(request.end(body), "response");
    request.on("error", () => {});
    return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
  }

  before(async () => {
    const port = await freePort();
    url = `https://127.0.0.1:${port}`;
    const settings = edited("server.conf", [
      [/^#url = .*/m, `url = ${url}`],
      [/^#trusted-proxy/m, "trusted-proxy"],
    ]);
    server = await startServer({ args: ["--registrations", "2", "--config", join(scratch({ settings }), "settings")] });
    proxy = startNginx(port, server.port, certificate.tls);
    await until(() => {
      assert.equal(proxy.child.exitCode, null, proxy.output.stderr);
      return ask("/").catch(() => false);
    }, "nginx to listen");
  });

  after(async () => {
    proxy?.child.kill();
    await proxy?.done;
    await server?.stop();
  });

  test("the agent delivers over TLS, and its permalink opens", async () => {
    const job = ["--only", "signed-zero-add", "--cc", "gcc", "--flags", "-ffast-math", "--no-diagnose"];
    const run = await agent(["run", "--server", url, "--ca-file", certificate.file, "--yes", ...job]);
    assert.equal(run.status, 0, run.stderr);

    const [, path] = new RegExp(`${url}(/reports/[\\w-]+)`).exec(run.stdout + run.stderr);
    assert.equal((await ask(path)).status, 200);
    const { items } = JSON.parse((await ask("/api/v1/results?reproducer=signed-zero-add&variant=host")).body);
    assert.deepEqual(items.map(({ outcome }) => outcome), ["differs"]);
  });

  test("the largest batch that the server takes gets through, and exports stream", async () => {
    const { token } = JSON.parse((await ask("/api/v1/volunteers", { method: "POST" })).body);
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const body = JSON.stringify(madeUpReport("large", 500)).padEnd(BATCH_BYTES_MAX);

    const taken = await ask("/api/v1/reports", { method: "POST", headers, body });
    assert.equal(JSON.parse(taken.body).stored, 500);
    const oversized = { ...headers, "content-length": BATCH_BYTES_MAX + 1, expect: "100-continue" };
    assert.equal((await ask("/api/v1/reports", { method: "POST", headers: oversized })).status, 413);

    const dump = await ask("/api/v1/dump");
    const direct = await (await fetch(`${server.url}/api/v1/dump`)).text();
    assert.equal(dump.headers["transfer-encoding"], "chunked");
    assert.deepEqual(dump.body.split("\n").slice(1), direct.split("\n").slice(1));
    assert.ok(dump.body.split("\n").length > 500);
  });

  test("limits count each client's own address, and not one that it names", async () => {
    async function register(localAddress, claimed) {
      const headers = { "x-forwarded-for": claimed };
      return (await ask("/api/v1/volunteers", { method: "POST", localAddress, headers })).status;
    }
    const statuses = [];
    for (const claimed of ["127.0.1.1", "127.0.1.2", "127.0.1.3"]) statuses.push(await register("127.0.0.2", claimed));
    assert.deepEqual(statuses, [201, 201, 429]);
    assert.equal(await register("127.0.0.3", "127.0.0.2"), 201);
  });

  test("an escaped slash arrives as it was sent, and the metrics stay inside", async () => {
    const missing = JSON.parse((await ask("/api/v1/reproducers/a%2Fb")).body);
    assert.match(missing.detail, /a\/b/);
    for (const path of ["/metrics", "//metrics/", "/%6detrics"]) assert.equal((await ask(path)).status, 403);
  });
});
