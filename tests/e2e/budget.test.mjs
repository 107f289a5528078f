// Runs with a budget, night after night: none loses a result, or leaves out one that is nowhere.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { agent, scratch, startAgent, startServer, until } from "./support/programs.mjs";
import { selecting } from "./support/reproducers.mjs";

const FAST = "-O2 -ffast-math";
const flagsOf = (report) => report.results.map((result) => result.flags.join(" "));

/** A machine with a folder to work in. `run` takes a list of flag lists, and then other arguments. */
function machine() {
  const where = { home: scratch(), cwd: scratch() };
  const read = (name) => JSON.parse(readFileSync(join(where.cwd, name), "utf8"));
  async function run(flags, ...more) {
    const done = await agent(["run", "--cc=gcc", "--only=fastmath-kahan", ...flags.map((list) => `--flags=${list}`), ...more], where);
    assert.equal(done.status, 0, done.stderr);
    return done;
  }
  return { ...where, read, run, nightly: (flags, ...more) => run(flags, "--budget=10m", "--out=node.json", ...more) };
}

describe("a budget", { concurrency: 2 }, () => {
  test("--out adds to its file, and a server counts each result once however often that is sent", async (t) => {
    const server = await startServer();
    t.after(() => server.stop());
    const { home, cwd, read, nightly } = machine();
    const to = ["--server", server.url, "--yes"];
    const submit = async () => assert.equal((await agent(["submit", "node.json", ...to], { home, cwd })).status, 0);

    await nightly(["-O2"]);
    const first = read("node.json");
    assert.match((await nightly(["-O2"])).stdout, /^0 results/);
    assert.deepEqual(read("node.json"), first);
    await submit();

    await nightly(["-O2", FAST]);
    await nightly(["-O1"], "--cc=clang", "--no-requests", ...to);
    const { id, results, diagnoses, toolchains } = read("node.json");
    const rows = results.map((result) => `${toolchains[result.toolchain].compiler.family} ${result.flags.join(" ")}`);
    assert.deepEqual(rows, ["gcc -O2", `gcc ${FAST}`, "gcc -O1", "clang -O1"]);
    assert.deepEqual([id, toolchains.length, diagnoses.map((diagnosis) => diagnosis.result)], [first.id, 2, [results[1].seq]]);
    await submit();
    assert.equal((await server.all("/results")).length, 4);
    assert.equal((await server.all("/results?compiler=clang")).length, 1);
    const [differs] = await server.all("/results?outcome=differs");
    assert.equal((await server.get(`/results/${differs.id}`)).diagnosis.cause, "permitted-optimization");
  });

  test("a file that cannot be added to is kept beside the new one, and a link is followed", async () => {
    const { cwd, read, nightly } = machine();
    writeFileSync(join(cwd, "node.json"), '"my notes"');
    await nightly(["-O2"]);
    assert.match((await nightly(["-O1"], "--label=renamed")).stderr, /before a change[^]*kept as .*node-2\.json/);
    assert.deepEqual([read("node-1.json"), flagsOf(read("node-2.json")), flagsOf(read("node.json"))], ["my notes", ["-O2"], ["-O1"]]);

    renameSync(join(cwd, "node.json"), join(cwd, "target.json"));
    symlinkSync("target.json", join(cwd, "node.json"));
    await nightly(["-O0"], "--label=renamed");
    assert.deepEqual(flagsOf(read("target.json")), ["-O1", "-O0"]);
  });

  test("what was only shown, or has been overwritten, is tried again", async () => {
    const { cwd, read, run, nightly } = machine();
    await run(["-O2"]);
    await run(["-O2"], "--json");
    assert.deepEqual(flagsOf(JSON.parse((await run(["-O2"], "--budget=10m", "--out", "-")).stdout)), ["-O2"]);
    assert.deepEqual(readdirSync(cwd), []);
    await nightly(["-O2"]);
    assert.deepEqual(flagsOf(read("node.json")), ["-O2"]);

    await run(["-O1"], "--out=node.json");
    await nightly(["-O1", "-O2"]);
    assert.deepEqual(flagsOf(read("node.json")), ["-O1", "-O2"]);
  });

  test("after --again, later runs go on with what it did not reach", async () => {
    const { read, run, nightly } = machine();
    await run(["-O1", "-O2"], "--out=lost.json");
    assert.match((await run(["-O2"], "--again", "--budget=0.001s", "--out=node.json")).stdout, /^0 results/);
    await nightly(["-O1", "-O2"]);
    assert.deepEqual(flagsOf(read("node.json")), ["-O2"]);
  });

  test("failures left undiagnosed are diagnosed later, and only the one that explains them is repeated", async () => {
    const { read, nightly } = machine();
    const lists = [FAST, `${FAST} -g`];
    await nightly(lists, "--no-diagnose");
    assert.match((await nightly(lists, "--no-diagnose")).stderr, /Leaving out 2/);
    assert.match((await nightly(lists)).stderr, /Going back to 2 failures/);
    const { results, diagnoses } = read("node.json");
    assert.deepEqual([results.length, diagnoses.map((diagnosis) => diagnosis.result)], [3, [results[2].seq]]);
    assert.match((await nightly(lists)).stderr, /Leaving out 2/);
  });

  test("a diagnosis that SIGTERM cuts short is taken up by the next run", async () => {
    // Only a diagnosis builds it unoptimized, and then it waits for the signal.
    const source = "#include <unistd.h>\nint main(void) {\n#ifndef __OPTIMIZE__\npause();\n#endif\nreturn 1; }\n";
    const args = ["run", "--cc=gcc", "--flags=-O1", "--budget=10m", "--json", ...selecting({ fails: { source, timeout_s: 120 } })];
    const home = scratch();
    async function interrupted() {
      const run = startAgent(args, { home });
      await until(() => run.child.exitCode !== null || run.output.stderr.includes("Looking for the causes"), "the diagnosis");
      run.child.kill("SIGTERM");
      return run.done;
    }

    const { results, diagnoses } = JSON.parse((await interrupted()).stdout);
    assert.deepEqual([results.length, diagnoses], [1, []]);
    const next = await interrupted();
    assert.match(next.stderr, /Going back to 1 failure[^]*Looking for the causes of 1 failure/);
    assert.deepEqual(JSON.parse(next.stdout).results, []);
  });
});
