// `check`, `run` and `list` with a suite: its name, shards, budgets, summary and interruptions.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { agent, agentJson, scratch, startAgent, until } from "./support/programs.mjs";
import { privateFolder, selecting } from "./support/reproducers.mjs";

const sources = {
  passes: "int main(void) { return 0; }\n",
  fails: "int main(void) { return 1; }\n",
  curable: "int main(void) {\n#ifndef CURED\nreturn 1;\n#endif\n}\n",
  unbuilt: "a feature of a later release\n",
  waits: "#include <unistd.h>\nint main(void) { pause(); }\n",
};

/** A suite's folder. Each entry is an id and [one of the `sources`, the year it was added, its folder]. */
function suiteOf(entries, release = "99.1.0") {
  const folder = privateFolder(
    Object.fromEntries(
      Object.entries(entries).map(([id, [kind, year = kind === "passes" || kind === "waits" ? 2005 : 2099, place = "gcc.dg"]], index) => {
        const origin = { suite: "gcc", path: `gcc/testsuite/${place}/${id}.c`, added: `${year}-06-01` };
        const citations = [{ title: `GCC PR ${index + 1}`, url: `https://bugs.example/${id}` }];
        return [id, { source: sources[kind], timeout_s: 120, reproducer: { origin, citations } }];
      }),
    ),
  );
  const tests = Object.keys(entries).length;
  writeFileSync(join(folder, "suite.json"), JSON.stringify({ format: 1, name: "gcc", title: "The tests", compiler: "gcc", release, tests }));
  return { folder, args: ["--cc=gcc", "--reproducers", folder, ...Object.keys(entries).map((id) => `--only=${id}`)] };
}

const idsOf = (items) => items.map((item) => item.reproducer).sort();
const journalOf = (home) => {
  const folder = join(home, ".local/state/culprit/journals");
  const name = existsSync(folder) && readdirSync(folder).find((each) => !each.startsWith("."));
  return name && join(folder, name);
};
const resultsIn = (home) => [...readFileSync(journalOf(home), "utf8").matchAll(/ result .*?"reproducer":"([^"]*)"/g)].map(([, id]) => id);

/** Starts a command, and interrupts it once that many results are in its journal. */
async function interruptedAfter(count, args, options) {
  const started = startAgent([...args, "--jobs=1"], options);
  await until(() => {
    try {
      return resultsIn(options.home).length >= count;
    } catch {
      return started.child.exitCode !== null;
    }
  }, "the results");
  started.child.kill("SIGINT");
  return started.done;
}

describe("a suite", { concurrency: 2 }, () => {
  test("is taken by name from any folder once it is imported, and a name that leads nowhere is refused", async () => {
    const home = scratch();
    const cwd = scratch({ "tree/gcc/testsuite/gcc.c-torture/execute/pr1.c": sources.passes });
    const refusal = async (name) => {
      const { status, stderr } = await agent(["list", "--suite", name], { home });
      assert.equal(status, 2);
      return stderr;
    };

    assert.match(await refusal("gcc"), /no suite 'gcc' has been imported/);
    assert.equal((await agent(["import", "tree", "--out", "suite"], { home, cwd })).status, 0);
    const { stdout } = await agent(["list", "--suite", " GCC "], { home });
    assert.match(stdout, /^qr-rank-fma [^]*^gcc-pr1-/m);
    assert.equal((await agent(["list", "--suite=gcc", "--reproducers=suite"], { home, cwd })).stdout, stdout);
    for (const typed of ["PR1", "gcc-pr1", "gcc.c-torture/execute/pr1.c"]) {
      assert.match((await agent(["list", "--suite=gcc", `--only=${typed}`], { home })).stderr, /did you mean .*gcc-pr1-[0-9a-f]{6}/);
    }
    assert.match((await agent(["list", `--only=${/^gcc-pr1-\S+/m.exec(stdout)[0]}`], { home })).stderr, /needs --suite/);
    assert.match(await refusal("../suite"), /give a folder to --reproducers/);

    renameSync(join(cwd, "suite"), join(cwd, "moved"));
    assert.match(await refusal("gcc"), /imported into .*suite, and is no longer there/);
    writeFileSync(join(home, ".local/state/culprit/suites/gcc.json"), '{"format": 2}');
    assert.match(await refusal("gcc"), /gcc\.json: format: /);
  });

  test("is split by --shard into parts of like size that share nothing", async () => {
    const { folder } = suiteOf(Object.fromEntries(Array.from({ length: 700 }, (_, i) => [`t${i}`, ["passes"]])));
    const listed = async (...more) => (await agent(["list", "--reproducers", folder, ...more])).stdout.match(/^\S+/gm);
    const shards = await Promise.all(["1/3", " 2 / 3 ", "3/3"].map((shard) => listed("--shard", shard)));

    assert.deepEqual(shards.flat().sort(), (await listed()).sort());
    assert.ok(shards.every((ids) => ids.length > 220));
    // Several threads read so many, and the last of them meets this.
    writeFileSync(join(folder, "t99/manifest.json"), "{}");
    assert.match((await agent(["list", "--reproducers", folder])).stderr, /t99\/manifest\.json: /);
    for (const shard of ["0/3", "4/3", "1/0", "3", "1/2/3", "a/b", "1/10001"]) {
      const { status, stderr } = await agent(["list", "--shard", shard]);
      assert.deepEqual([status, /--shard must be I\/N/.test(stderr)], [2, true], shard);
    }
    const empty = await agent(["check", "--cc=gcc", "--only=qr-rank-fma", "--shard=1/10000"]);
    assert.deepEqual([empty.status, /has no reproducer/.test(empty.stderr)], [0, true]);
  });

  test("comes after the curated cases in a check, with links and what the verdict covers", async () => {
    const home = scratch();
    const { args } = suiteOf({ good: ["passes"], bad: ["fails"], later: ["unbuilt"] });
    const { status, stdout } = await agent(["check", ...args, "--only=qr-rank-fma"], { home });

    assert.equal(status, 1);
    assert.match(stdout, /^== gcc [^]*in the 1 reproducer that ran[^]*== The tests: gcc .* with -O2 ==/);
    assert.match(stdout, /with low confidence \(1 bug\)[^]*Confidence is low for 1 of them/);
    assert.match(stdout, /no known flag +bad +https:\/\/bugs\.example\/bad\n/);
    assert.match(stdout, /covers 2 of the 3 tests[^]* 1 could not be built[^]*little about a compiler\s+newer\s+than\s+itself\.\n/);
    assert.equal((await agent(["check", ...args, "--accept=bad"], { home })).status, 0);

    const report = await agentJson(["check", ...args, "--budget=10m"], { home });
    assert.deepEqual(report.verdicts.map((verdict) => verdict.standing), ["clear", "toolchain-bug", "untested"]);
    assert.deepEqual(report.suites[0].groups.map((group) => [group.cause, group.reproducers, group.results]), [["toolchain-bug", ["bad"], [report.diagnoses[0].result]]]);

    // A failure that has no diagnosis is neither a bug nor fixed.
    const baseline = `--baseline=${join(scratch({ "known.json": report }), "known.json")}`;
    const open = await agent(["check", ...args, "--no-diagnose"], { home });
    assert.deepEqual([open.status, /Undetermined.*\n.*Not yet diagnosed.*\n +bad /.test(open.stdout)], [0, true]);
    assert.match((await agent(["check", ...args, "--no-diagnose", "--strict", baseline], { home })).stdout, /^Nothing is new/);
  });

  test("has its bugs among those that remain after the advice, unless that cures them", async () => {
    const remedies = [{ kind: "flag", flags: ["-DCURED"], text: "Costs nothing." }];
    const curated = selecting({ known: { source: sources.curable, reproducer: { cause: "toolchain-bug", component: "compiler", remedies } } });
    const { advice } = await agentJson(["check", ...suiteOf({ alike: ["curable"], bad: ["fails"] }).args, ...curated, "--advise"]);
    assert.deepEqual([advice[0].flags, advice[0].remaining], [["-O2", "-DCURED"], ["bad"]]);
  });

  test("has its failures diagnosed while another test hangs", async () => {
    const home = scratch();
    const started = startAgent(["check", ...suiteOf({ hangs: ["waits"], bad: ["fails"] }).args, "--jobs=2"], { home });
    await until(() => journalOf(home) && / diagnosis /.test(readFileSync(journalOf(home), "utf8")), "a diagnosis");
    assert.deepEqual(resultsIn(home), ["bad"]);
    started.child.kill("SIGINT");
    await started.done;
  });

  test("goes on from its journal after an unrelated library is installed", async () => {
    const options = { home: scratch(), env: { LD_LIBRARY_PATH: scratch() } };
    const args = [...suiteOf({ good: ["passes"] }).args, "--budget=10m"];
    const [check, run] = [["check", ...args], ["run", ...args, `--out=${join(scratch(), "node.json")}`]];
    await agent(run, options);
    writeFileSync(join(options.env.LD_LIBRARY_PATH, "libother.so"), "");
    assert.equal((await agentJson(check, options)).suites[0].coverage.from_earlier_runs, 1);
    assert.match((await agent(run, options)).stdout, /^0 results/);
  });

  test("that is older than the compiler is said to be", async () => {
    const { stdout } = await agent(["check", ...suiteOf({ good: ["passes"] }, "4.1.0").args]);
    assert.match(stdout, /newer\s+than\s+itself,\s+as\s+gcc\s+[\d.]+\s+is/);
  });

  test("with many failures has a short summary, and all of them in JSON", async () => {
    const home = scratch();
    const { args } = suiteOf(Object.fromEntries(Array.from({ length: 16 }, (_, i) => [`t${i}`, ["fails"]])));
    assert.match((await agent(["check", ...args], { home })).stdout, /\(16 bugs\):\n(.*\n){13} +and 4 more, which --json gives/);
    assert.equal((await agentJson(["check", ...args, "--budget=10m"], { home })).suites[0].groups.length, 16);
  });

  test("starts with tests that are newer than the compiler, and goes where they fail", async () => {
    const home = scratch();
    const entries = { old: ["passes"] };
    for (const n of [1, 2, 3]) entries[`sound${n}`] = ["passes", 2099, "sound"];
    for (const n of [1, 2, 3]) entries[`broken${n}`] = ["fails", 2099, "broken"];
    await agent(["check", ...suiteOf(entries).args, "--jobs=1", "--no-diagnose"], { home });

    const order = resultsIn(home);
    assert.equal(order.at(-1), "old");
    assert.match(order.join(), /broken1,broken2,broken3/);
  });

  test("goes on after Ctrl-C, and still reports what was found before", async () => {
    const home = scratch();
    const { args } = suiteOf({ bad: ["fails", 2099], later: ["unbuilt", 2099], slow: ["waits"], good: ["passes"] });
    const but = (id) => args.filter((word) => word !== `--only=${id}`);

    const cut = await interruptedAfter(2, ["check", ...but("good")], { home });
    assert.equal(cut.status, 2);
    assert.match(cut.stdout, /Not yet diagnosed[^]* 1 not reached/);
    appendFileSync(journalOf(home), "\n0123456789abcdef0123456789abcdef result {cut short");

    const next = await agentJson(["check", ...but("slow"), "--budget=10m"], { home });
    assert.deepEqual(idsOf(next.verdicts.filter((verdict) => verdict.from_earlier_run)), ["bad", "later"]);
    assert.deepEqual([next.affected, next.not_reached, next.results.length], [true, 0, 3]);
    assert.deepEqual(resultsIn(home).sort(), ["bad", "good", "later"]);

    // With no time at all, it answers from the journal, unless it is told to start over.
    const instant = ["check", ...but("slow"), "--budget=0.001s"];
    assert.equal((await agent(instant, { home })).status, 1);
    assert.match((await agent([...instant, "--flags=-O1"], { home: scratch() })).stdout, / 3 not reached/);
    writeFileSync(journalOf(home), `\ufeff${readFileSync(journalOf(home), "utf8").replaceAll("\n", "\r\n")}`);
    assert.equal((await agent(instant, { home })).status, 1);
    await agent([...instant, "--again"], { home });
    assert.match((await agent(instant, { home })).stdout, / 3 not reached/);

    writeFileSync(journalOf(home), "culprit-journal 2\n");
    assert.match((await agent(instant, { home })).stderr, /written by a newer agent/);
  });

  test("has a test run again once it has changed, and a journal that does not grow for ever", async () => {
    const home = scratch();
    const { folder, args } = suiteOf({ kept: ["passes"], edited: ["fails"] });
    for (let i = 0; i < 6; i++) await agent(["check", ...args, "--no-diagnose"], { home });
    assert.ok(resultsIn(home).length <= 8);

    writeFileSync(join(folder, "edited/main.c"), sources.passes);
    const { verdicts } = await agentJson(["check", ...args, "--budget=10m"], { home });
    assert.deepEqual(verdicts.map((verdict) => [verdict.standing, verdict.from_earlier_run]), [["clear", true], ["clear", false]]);
  });

  test("is run night after night into one file, with each result once and nothing in the build cache", async () => {
    const where = { home: scratch(), cwd: scratch() };
    const { args } = suiteOf({ bad: ["fails", 2099], later: ["unbuilt", 2099], slow: ["waits"], good: ["passes"] });
    const nightly = (id) => ["run", ...args.filter((word) => word !== `--only=${id}`), "--budget=10m", "--out=node.json"];
    const read = () => JSON.parse(readFileSync(join(where.cwd, "node.json"), "utf8"));
    const cached = () => readdirSync(join(where.home, ".cache/culprit/builds-1")).length;

    await interruptedAfter(2, nightly("good"), where);
    assert.deepEqual([idsOf(read().results), read().diagnoses], [["bad", "later"], []]);
    const before = cached();
    await agent([...nightly("slow"), "--no-diagnose"], where);
    assert.equal(cached(), before);

    await agent(nightly("slow"), where);
    const { results, diagnoses } = read();
    // A diagnosis always comes with its result.
    assert.deepEqual(idsOf(results), ["bad", "bad", "good", "later"]);
    assert.deepEqual(diagnoses.map((diagnosis) => diagnosis.result), [results.at(-1).seq]);
    assert.match((await agent(nightly("slow"), where)).stdout, /^0 results[^]*bad +https:[^]*Earlier runs gave 3/);
    assert.deepEqual(resultsIn(where.home).sort(), ["bad", "good", "later"]);
  });
});
