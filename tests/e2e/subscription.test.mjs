// Which signed catalogues an agent takes, and what it does with the others.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agent, agentJson, scratch } from "./support/programs.mjs";
import { asFile, caseFiles, handover, newKey, signed } from "./support/signing.mjs";
import { mockServer } from "./support/uploads.mjs";

const [key, next, stranger] = [await newKey(), await newKey(), await newKey()];
const pin = ["--catalogue-key", key.public];
const quick = ["--cc=gcc", "--flags=-O1", "--no-diagnose"];
const kept = (home, sequence) => join(home, ".local/state/culprit/catalogues", key.public, `${sequence}.json`);

/** The ids that the agent would run, once it has been offered the catalogue. */
async function offered(home, catalogue, args = []) {
  const { status, stdout, stderr } = await agent(["list", ...pin, ...(catalogue ? ["--catalogue", asFile(catalogue)] : []), ...args], { home });
  assert.equal(status, 0, stderr);
  return { ids: stdout.split("\n").map((line) => line.split(" ")[0]), stdout, stderr };
}

const fresh = signed(key, 9, ["bad"]);
const changed = (from, to) => ({ ...fresh, content: fresh.content.replace(from, to) });
const badCatalogues = [
  [/altered/, changed("return 0", "return 1")],
  [/altered/, changed('"sequence":9', '"sequence":99')],
  [/altered/, changed('"expires":', '"expires":1')],
  [/altered/, { ...signed(stranger, 9, ["bad"]), key: key.public }],
  [/expired at 2001-/, signed(key, 9, ["bad"], { expires: 1e9 })],
  [/number 4, older than 5/, signed(key, 4, ["bad"])],
  [/another catalogue with the number 5/, signed(key, 5, ["bad"])],
  [/signed by another key/, signed(stranger, 9, ["bad"])],
  [/did not hand over/, signed(stranger, 9, ["bad"], { handovers: [{ ...handover(stranger, stranger), key: key.public }] })],
  [/did not hand over/, signed(stranger, 9, ["bad"], { handovers: [handover(key, next)] })],
  [/format/, { ...fresh, format: 2 }],
];

test("a server that has been taken over gets nothing compiled", async (t) => {
  const home = scratch();
  const tools = scratch({ gcc: '#!/bin/sh\necho started >> "$0.log"\nexec gcc "$@"\n' });
  chmodSync(join(tools, "gcc"), 0o755);
  let served;
  const mock = await mockServer(t, ({ path }) => (path.startsWith("/api/v1/catalogue") ? { status: 200, body: served } : undefined));
  await offered(home, signed(key, 5, ["good"]));

  for (const [cause, catalogue] of badCatalogues) {
    served = catalogue;
    const args = ["run", ...pin, "--server", mock.url, "--yes", "--only=good", "--only=bad", "--cc", join(tools, "gcc"), "--sandbox=none"];
    const { status, stderr } = await agent(args, { home });
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(`Refused the catalogue from .*${cause.source}`));
    assert.match(stderr, /there is no reproducer 'bad'/);
  }
  assert.ok(!existsSync(join(tools, "gcc.log")), "a compiler was started");
  assert.ok(mock.requests.every(({ path, headers }) => path.startsWith("/api/v1/catalogue?known=") && !headers.authorization));

  // With no key pinned, even a good catalogue is not asked for.
  served = fresh;
  mock.requests.length = 0;
  assert.equal((await agent(["run", "--server", mock.url, "--yes", "--only=bad"], { home })).status, 2);
  assert.deepEqual(mock.requests, []);
});

test("after a refusal the last good one runs, but only where files are confined", async (t) => {
  const home = scratch();
  await offered(home, signed(key, 5, ["good"]));
  const run = async (...args) => (await agentJson(["run", ...pin, ...quick, "--only=good", "--catalogue", asFile(badCatalogues[0][1]), ...args], { home })).results;
  const [unconfined] = await run("--sandbox=none");
  assert.equal(unconfined.outcome, "skipped");
  assert.match(unconfined.reason, /only in a sandbox that confines files/);
  const [result] = await run();
  if (result.outcome === "skipped" && /confines files/.test(result.reason)) t.skip("no sandbox confines files here");
  else assert.equal(result.outcome, "pass");
});

test("a kept catalogue that expires or is altered gives way to the built-in one", async () => {
  const home = scratch();
  const retired = ["qr-rank-fma"];
  const { ids } = await offered(home, signed(key, 5, ["good"], { retired }));
  assert.ok(ids.includes("good") && !ids.includes("qr-rank-fma"));
  const original = readFileSync(kept(home, 5), "utf8");

  writeFileSync(kept(home, 5), JSON.stringify(signed(key, 5, ["good"], { retired, expires: 1e9 })));
  const expired = await offered(home, signed(key, 4, ["bad"]));
  assert.match(expired.stderr, /older than 5[^]*5 is not used: it expired/);
  assert.deepEqual(expired.ids, ids.filter((id) => id !== "good"));

  writeFileSync(kept(home, 5), original.replace("return 0", "return 1"));
  const altered = await offered(home, signed(key, 4, ["bad"]));
  assert.match(altered.stderr, /altered[^]*older than 5/);
  assert.ok(altered.ids.includes("signed-zero-add") && !altered.ids.includes("good") && !altered.ids.includes("bad"));
  assert.ok((await offered(home, `\ufeff${original.replaceAll("\n", "\r\n")}\r\n`)).ids.includes("good"));
});

test("a key that has handed over is refused from then on", async () => {
  const home = scratch();
  const rotated = await offered(home, signed(next, 6, ["good"], { handovers: [handover(key, next)] }));
  assert.match(rotated.stderr, new RegExp(`handed over to ${next.public}`));
  for (const stolen of [signed(key, 99, ["bad"]), signed(stranger, 99, ["bad"], { handovers: [handover(key, stranger)] })]) {
    const { ids, stderr } = await offered(home, stolen);
    assert.match(stderr, /signed by another key/);
    assert.ok(ids.includes("good") && !ids.includes("bad"));
  }
});

test("what this agent cannot run is skipped with a reason, and the rest stays", async () => {
  const reproducers = {
    "newer-format": caseFiles("newer-format", { manifest: { format: 2 } }),
    "newer-field": caseFiles("newer-field", { variant: { ranks: 4 } }),
    "newer-permit": caseFiles("newer-permit", { variant: { exit_excused_by: ["dither"] } }),
    plugin: caseFiles("plugin", { variant: { required_flags: ["-fplugin=x"] } }),
    escape: { ...caseFiles("escape"), "../x.h": "" },
    "qr-rank-fma": caseFiles("qr-rank-fma", { manifest: { title: "Replaced" } }),
    mine: caseFiles("mine"),
  };
  const own = scratch(caseFiles("mine", { manifest: { title: "My own" } }));
  const { ids, stdout, stderr } = await offered(scratch(), signed(key, 1, [], { reproducers, novelty: 1 }), ["--reproducers", own]);
  const causes = { "newer-format": "format", "newer-field": "ranks", "newer-permit": "exit_excused_by", plugin: "-fplugin", escape: "parent path" };
  for (const [id, cause] of Object.entries(causes)) {
    assert.match(stderr, new RegExp(`Skipping ${id}: .*${cause}`));
    assert.ok(!ids.includes(id));
  }
  assert.match(stdout, /^qr-rank-fma .* Replaced$/m);
  assert.match(stdout, /^mine .* My own$/m);
  assert.equal(new Set(ids).size, ids.length);
});

test("a key may be typed loosely, but a catalogue needs one", async () => {
  const file = asFile(signed(key, 1, ["good"]));
  const list = (...args) => agent(["list", "--catalogue", file, ...args]);
  assert.match((await list("--catalogue-key", ` ${key.public.toUpperCase()} `)).stdout, /^good /m);
  assert.match((await list("--catalogue-key", key.public.slice(1))).stderr, /64 hex digits/);
  assert.match((await list()).stderr, /needs the maintainer's public key/);
});

test("a signed reproducer that is missing is explained", async () => {
  const why = async (...args) => (await agent(["run", ...args])).stderr;
  assert.match(await why("--only=good"), /needs --catalogue-key/);
  assert.match(await why("--only=good", ...pin), /comes only with 'run --server'/);
  assert.match(await why("--only=good", ...pin, "--dry-run"), /dry run does not fetch.*--catalogue FILE/);
  const file = asFile(signed(key, 1, [], { retired: ["good", "qr-rank-fma"] }));
  for (const id of ["good", "qr-rank-fma"]) assert.match(await why(`--only=${id}`, ...pin, "--catalogue", file), /has retired/);
});
