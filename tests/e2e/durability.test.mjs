// No acknowledged result is lost: not to kill -9, a full disk, or a backup and its restore.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { NEXT, machine, sampleFolder, startApi, withApi } from "./support/api.mjs";
import { agent, operate, scratch, serverCommand, until } from "./support/programs.mjs";
import { madeUpReport, reportFile, storedBatches } from "./support/uploads.mjs";

const ROUNDS = Number(process.env.KILL_ROUNDS ?? 3);
const noAgent = Boolean(process.env.SERVER_ONLY) && "only the server is built";
const UPLOADERS = 8;
const RESULTS = 50;

const reportOf = (api, id) =>
  api.report(id, Array.from({ length: RESULTS }, (_, i) => ({ flags: [`-DN=${i}`], log: id, got: i % 2 ? NEXT : undefined })), {
    machine: machine(`m-${id.at(-1)}`),
  });

/** Keeps sending until stop(), or until the server is gone. */
function keepUploading(api, token, name) {
  const acknowledged = [];
  const inDoubt = [];
  let stopping = false;
  const uploaders = Array.from({ length: UPLOADERS }, async (_, uploader) => {
    for (let i = 0; !stopping; i++) {
      const id = `${name}-${i}-${uploader}`;
      try {
        await api.send(token, reportOf(api, id));
        acknowledged.push(id);
      } catch (failure) {
        if (failure instanceof assert.AssertionError) throw failure;
        inDoubt.push(id);
        return;
      }
    }
  });
  return { acknowledged, inDoubt, stop: () => ((stopping = true), Promise.all(uploaders)) };
}

/** The ids of all reports, each of which must be there once and whole. */
async function wholeReports(api) {
  const reports = await api.all("/reports?limit=200");
  for (const { counts } of reports) assert.deepEqual(counts, { pass: RESULTS / 2, wrong: RESULTS / 2 });
  const ids = new Set(reports.map((report) => report.id));
  assert.equal(ids.size, reports.length);
  return ids;
}

test(`every acknowledged report is there once and whole, over ${ROUNDS} rounds of kill -9`, async (t) => {
  const options = { db: join(scratch(), "culprit.db"), folder: sampleFolder(), args: ["--unlimited", "--quiet"] };
  const acknowledged = [];
  let api = await startApi(options);
  let storedUnanswered = 0;
  const token = await api.register();
  for (let round = 0; round < ROUNDS; round++) {
    const uploads = keepUploading(api, token, `r${round}`);
    await until(() => uploads.acknowledged.length > (round * 7) % 20, "uploads");
    await api.stop("SIGKILL");
    await uploads.stop();
    acknowledged.push(...uploads.acknowledged);

    api = await startApi(options);
    await operate(api, "verify");
    const stored = await wholeReports(api);
    assert.deepEqual(acknowledged.filter((id) => !stored.has(id)), []);
    // An agent sends again whatever it had no answer to.
    for (const id of uploads.inDoubt) {
      assert.equal((await api.send(token, reportOf(api, id))).stored, stored.has(id) ? 0 : RESULTS);
      storedUnanswered += stored.has(id);
      acknowledged.push(id);
    }
  }
  assert.deepEqual([...(await wholeReports(api))].sort(), acknowledged.sort());
  assert.equal((await api.stop()).status, 0);
  t.diagnostic(`${acknowledged.length} reports, of which ${storedUnanswered} were stored but not yet answered at a kill`);
});

async function survivesFullDisk(api, fill, free) {
  const health = async () => (await fetch(`${api.url}/healthz`)).json();
  const token = await api.register();
  await api.send(token, reportOf(api, "before"));
  fill();
  const refusal = await api.call("POST", "/reports", { token, body: reportOf(api, "during") });
  assert.deepEqual([refusal.status, refusal.headers.get("retry-after")], [503, "10"]);
  assert.deepEqual([...(await wholeReports(api))], ["before"]);
  assert.equal((await api.get("/results?limit=5")).items.length, 5);
  await until(async () => (await health()).status === "degraded", "the health check to say so");

  const home = scratch();
  const submit = (...args) => agent(["submit", "--server", api.url, "--yes", ...args], { home, env: { CULPRIT_TOKEN: token } });
  assert.equal((await submit(reportFile(madeUpReport("later", 3)), "--patience", "1s")).status, 2);
  assert.equal(storedBatches(home).length, 1);
  free();
  assert.equal((await submit()).status, 0);
  assert.equal((await api.get("/results?report=later")).items.length, 3);
  assert.equal((await api.send(token, reportOf(api, "during"))).stored, RESULTS);
  assert.deepEqual(await health(), { status: "ok", writable: true });
}

const ownMounts = ["--map-root-user", "--mount"];
const cannotMount = spawnSync("unshare", [...ownMounts, "mount", "-t", "tmpfs", "none", scratch()]).status !== 0 && "no user namespaces here";

test("on a full disk uploads get 503, reads go on, and an agent delivers later", { skip: noAgent || cannotMount }, () => {
  const disk = scratch();
  const under = ["unshare", ...ownMounts, "sh", "-c", 'mount -t tmpfs -o size=16m none "$0" && exec "$@"', disk];
  return withApi({ db: join(disk, "culprit.db"), under }, (api) => {
    const filler = `/proc/${api.child.pid}/root${disk}/filler`;
    const fill = () => assert.throws(() => writeFileSync(filler, Buffer.alloc(16 * 1024 * 1024)), { code: "ENOSPC" });
    return survivesFullDisk(api, fill, () => rmSync(filler));
  });
});

test("so it is under a limit on file size, and the database stays sound", { skip: noAgent }, () =>
  withApi({}, async (api) => {
    const limit = (size) => execFileSync("prlimit", ["--pid", `${api.child.pid}`, `--fsize=${size}:`]);
    await survivesFullDisk(api, () => limit(1), () => limit("unlimited"));
    await operate(api, "verify");
  }));

async function refuses(args, message) {
  const { status, stdout, stderr } = await serverCommand(args);
  assert.equal(status, 2);
  assert.match(stdout + stderr, message);
}

test("a backup made under uploads and reads restores to the same server", async () => {
  const backup = join(scratch(), "it's a backup.db");
  const api = await startApi();
  const { db } = api;
  const { token, volunteer } = await api.succeed("POST", "/volunteers");
  const uploads = keepUploading(api, token, "r");
  await until(() => uploads.acknowledged.length > 3, "uploads");
  await Promise.all([operate(api, "trust", volunteer), api.call("GET", "/dump"), api.get("/findings"), api.get("/facets")]);
  const before = [...uploads.acknowledged];
  await operate(api, "backup", backup);
  await uploads.stop();
  await api.send(token, reportOf(api, "after"));
  assert.equal(statSync(backup).mode & 0o777, 0o600);
  await refuses(["backup", "--db", db, db], /replaces nothing/);
  await refuses(["backup", "--db", db, `${backup}-folder/x`], /cannot write/);
  await refuses(["restore", "--db", db, backup], /stop it first/);

  // This leaves a write-ahead log, which must not reach the restored file.
  await api.stop("SIGKILL");
  const kept = /is now (.*)\.$/.exec(await operate(api, "restore", backup))[1];
  await withApi({ db }, async (restored) => {
    const stored = await wholeReports(restored);
    assert.ok(before.every((id) => stored.has(id)) && !stored.has("after"));
    assert.deepEqual(await restored.succeed("GET", "/volunteers/me", { token }), { volunteer, trusted: true });
    assert.equal((await restored.send(token, reportOf(restored, "after"))).stored, RESULTS);
    await operate(restored, "verify");
    assert.match(await operate(restored, "actions"), /restore .*a backup/);
  });
  await withApi({ db: kept }, async (old) => assert.ok((await wholeReports(old)).has("after")));
});

test("damage is found, and a damaged backup is not restored", async () => {
  const sound = await withApi({}, async (api) => {
    await api.send(await api.register(), reportOf(api, "r"));
    return api.db;
  });
  const bySql = (sql) => (file) => execFileSync("sqlite3", [file, sql]);
  for (const [damage, message] of [
    [bySql("DELETE FROM result WHERE id = 7"), /results 1 to 50 is not whole/],
    [bySql("DELETE FROM batch"), /belong to no batch/],
    [bySql("DELETE FROM build WHERE id = 1"), /refers to a row that is missing/],
    [bySql("DELETE FROM volunteer"), /missing volunteer/],
    [bySql("UPDATE reading SET description = '{'"), /reading \d+ is not JSON/],
    [bySql("PRAGMA user_version = 99"), /newer culprit-server/],
    [(file) => writeFileSync(file, readFileSync(file).subarray(0, 64 * 1024)), /malformed/],
    [(file) => writeFileSync(file, ""), /not a Culprit database/],
  ]) {
    const file = join(scratch(), "damaged.db");
    const target = join(dirname(file), "new.db");
    copyFileSync(sound, file);
    damage(file);
    await refuses(["verify", "--db", file], message);
    await refuses(["restore", "--db", target, file], message);
    assert.ok(!existsSync(target));
  }
});
