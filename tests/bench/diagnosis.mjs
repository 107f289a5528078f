// Scores the diagnosis on cases whose cause is known. docs/diagnosis.md explains the sets.
//
//   DIAGNOSIS_SETS=known,alone   only these sets
//   DIAGNOSIS_ONLY=REGEX         only the cases whose names match
//   DIAGNOSIS_CASES=FOLDER       in place of the usual sets: a folder of cases, each with a case.json
//   DIAGNOSIS_TESTS=TABLE        in place of them: GCC 12's tests, with columns test, compiler and flags
//   DIAGNOSIS_HOME=FOLDER        keeps the agent's cache there between runs, which spoils the times
//   DIAGNOSIS_JOBS=N             diagnoses that many cases at once, which spoils them too
//   DIAGNOSIS_VERBOSE=1          prints the evidence of each verdict that is not the right one
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { manifests, truthRows } from "../e2e/support/catalogue.mjs";
import { asUsersProgram, hasSingleFlagWorkaround, knownBugs } from "../e2e/support/known-bugs.mjs";
import { agent, agentJson, root, scratch } from "../e2e/support/programs.mjs";

const { env } = process;
const fixtures = join(root, "tests/fixtures/diagnosis");
const script = (name, ...args) => execFileSync(join(root, "scripts", name), args, { encoding: "utf8" }).trim();
const installed = new Map();
const install = (label) => installed.get(label) ?? installed.set(label, script("install-toolchains", label)).get(label);
const median = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];

// Besides the system's compilers there is one newer GCC to compare with, as on many lab machines.
const newerGcc = install("conda:gcc-15.2.0");
const home = env.DIAGNOSIS_HOME ?? scratch();
const usual = { home, env: { PATH: `/usr/bin:/bin:${dirname(newerGcc)}` } };

/** A machine with the usual tools, but no compiler beside the one that is named. */
function withoutCompilers() {
  const folder = join(env.DIAGNOSIS_HOME ?? scratch(), "tools");
  execFileSync("mkdir", ["-p", folder]);
  for (const tool of ["as", "ld", "ld.gold", "addr2line", "valgrind"]) {
    if (existsSync(`/usr/bin/${tool}`) && !existsSync(join(folder, tool))) symlinkSync(`/usr/bin/${tool}`, join(folder, tool));
  }
  return { home, env: { PATH: folder } };
}

// A case is {name, cause, file, lines, args(), passingArgs(), cwd, setAside}. `args` follow the agent's name, and
// `passingArgs` add the build that its user knows to pass.

const tryArgs = (sources, compiler, flags) => ["try", ...sources, "--cc", install(compiler), `--flags=${flags}`];
const stockOrLast = (labels) => labels.find((label) => /^debian:(gcc-12|clang-14)$/.test(label)) ?? labels.at(-1);

const knownCases = () =>
  knownBugs.map((bug) => ({
    name: bug.id,
    cause: bug.cause,
    lines: bug.lines,
    bug,
    args: () => tryArgs(asUsersProgram(bug), stockOrLast(bug.failing), bug.key_flags),
  }));

const folderCases = (folder) =>
  readdirSync(folder)
    .filter((name) => existsSync(join(folder, name, "case.json")))
    .map((name) => {
      const { sources, compiler, flags, cause, expect, ...known } = JSON.parse(readFileSync(join(folder, name, "case.json"), "utf8"));
      const args = () => [...tryArgs(sources, compiler, flags), ...(expect ? ["--expect", expect] : [])];
      const passingArgs = () => [
        ...(known.passing_compiler ? ["--cc", install(known.passing_compiler)] : []),
        ...(known.passing_flags ? [`--flags=${known.passing_flags}`] : []),
      ];
      return { name, cause, file: known.file, lines: known.lines, args, passingArgs, cwd: join(folder, name) };
    });

function testCases(table, suite, sourcePackage) {
  const tree = script("debian-source", suite, sourcePackage);
  const [header, ...rows] = readFileSync(table, "utf8").split(/\r?\n/).filter(Boolean).map((line) => line.split("\t"));
  return rows.map((cells) => {
    const { test, compiler, flags, unclean } = Object.fromEntries(header.map((column, i) => [column, cells[i]]));
    const args = () => [...tryArgs([basename(test)], compiler, flags), "--on-host"];
    return { name: test.replace(/.*testsuite\//, ""), cause: "toolchain-bug", args, cwd: join(tree, dirname(test)), setAside: unclean };
  });
}

/** Each toolchain bug under `run`, with a compiler and flags that its table shows failing. */
const catalogueCases = () =>
  [...manifests].flatMap(([id, { cause }]) => {
    const failing = truthRows.filter((row) => row.reproducer === id && ["wrong", "crash", "timeout"].includes(row.outcome));
    const runnable = failing.filter((row) => !/avx512|icelake|sapphire|znver[45]|native|x86-64-v4/.test(row.flags));
    const rows = runnable.length ? runnable : failing;
    if (cause !== "toolchain-bug" || !rows.length) return [];
    const label = stockOrLast(rows.map((row) => row.toolchain));
    const ofLabel = rows.filter((row) => row.toolchain === label);
    const { flags } = ofLabel.find((row) => /-O[23]/.test(row.flags)) ?? ofLabel[0];
    const compilers = () => [...new Set([label, "debian:gcc-12", "debian:clang-14", "debian:clang-19"].map(install)), newerGcc];
    const args = () => ["run", `--only=${id}`, `--flags=${flags}`, ...[...new Set(compilers())].map((path) => `--cc=${path}`)];
    return [{ name: id, cause, args }];
  });

const gccTests = () => testCases(join(fixtures, "gcc-14-tests.tsv"), "trixie", "gcc-14-source");
const usualSets = {
  known: knownCases,
  outside: () => folderCases(join(fixtures, "outside")),
  tuning: () => folderCases(join(fixtures, "tuning")),
  "gcc-14-tests": gccTests,
  catalogue: catalogueCases,
};
const givenSets = {
  ...(env.DIAGNOSIS_CASES && { cases: () => folderCases(resolve(env.DIAGNOSIS_CASES)) }),
  ...(env.DIAGNOSIS_TESTS && { tests: () => testCases(env.DIAGNOSIS_TESTS, "bookworm", "gcc-12-source") }),
};
const sets = Object.keys(givenSets).length ? givenSets : usualSets;
const alone = () => Object.entries(sets).flatMap(([name, cases]) => (name === "catalogue" ? [] : cases()));

/** The CPU time of all subprocesses that have ended. Linux counts it in hundredths of a second. */
function childrenSeconds() {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ").slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** Gives {diagnosis, seconds, cpu}, or {skipped}. A failure that the agent overlooks has no diagnosis. */
async function diagnose({ args, passingArgs, cwd }, options) {
  const words = [...args(), "--json"];
  const [started, cpuBefore] = [performance.now(), childrenSeconds()];
  const { status, stdout, stderr } = await agent(words, { ...options, cwd });
  const [seconds, cpu] = [(performance.now() - started) / 1000, childrenSeconds() - cpuBefore];
  if (status === 0 && options === usual && passingArgs?.().length) {
    return { ...(await diagnose({ args: () => [...args(), ...passingArgs()], cwd }, options)), neededPassing: true };
  }
  const { diagnoses = [], results = [] } = status === 2 ? {} : JSON.parse(stdout);
  const skipped = /this CPU lacks \w+/.exec(stderr + results.map((result) => result.reason))?.[0];
  if (skipped && !diagnoses.length) return { skipped };
  // A run diagnoses the bug with each compiler that has it, and the worst of its verdicts counts.
  const diagnosis = (words[0] === "run" && diagnoses.find(({ cause }) => cause !== "toolchain-bug")) || diagnoses[0];
  const summary = status === 2 ? stderr.trim().split("\n").at(-1) : "no failure was seen";
  return { diagnosis: diagnosis ?? { cause: "none", workarounds: [], summary }, seconds, cpu };
}

/** Whether the first location is within one line of a right one. */
function hasRightLine({ file, lines }, { locations: [first] = [] }) {
  return Boolean(first?.line) && (!file || basename(first.file) === file) && lines.some((line) => Math.abs(line - first.line) <= 1);
}

function printCase({ name, cause, ...known }, { diagnosis, seconds, cpu, neededPassing }) {
  const mark = diagnosis.cause === cause ? " " : ["undetermined", "none"].includes(diagnosis.cause) ? "?" : "!";
  console.log(
    `${name.padEnd(46)} ${mark}${diagnosis.cause.padEnd(23)} ${(diagnosis.confidence ?? "").padEnd(6)} ` +
      `${String(diagnosis.builds ?? 0).padStart(3)} builds ${seconds.toFixed(1).padStart(5)} s ${cpu.toFixed(1).padStart(5)} s CPU  ` +
      `line ${String(diagnosis.locations?.[0].line ?? "-").padStart(3)}${known.lines && !hasRightLine(known, diagnosis) ? "!" : " "} ` +
      `${diagnosis.workarounds[0]?.join(" ") ?? "-"}${neededPassing ? "  (given its passing build too)" : ""}`,
  );
  if (mark === " " || !env.DIAGNOSIS_VERBOSE) return;
  const { summary, evidence_for: pro = [], evidence_against: contra = [], next_step: step } = diagnosis;
  for (const line of [summary, ...pro.map((text) => `+ ${text}`), ...contra.map((text) => `- ${text}`), step]) {
    if (line) console.log(`      ${line}`);
  }
}

async function score(title, cases, options) {
  const rows = [];
  console.log(`\n-- ${title}`);
  const waiting = cases.filter(({ name }) => new RegExp(env.DIAGNOSIS_ONLY ?? "").test(name));
  async function work() {
    for (let each; (each = waiting.shift()); ) {
      const got = each.setAside ? { skipped: `unclean. ${each.setAside}` } : await diagnose(each, options);
      if (got.skipped) console.log(`${each.name.padEnd(46)}  left out: ${got.skipped}`);
      else printCase(each, got);
      if (!got.skipped) rows.push({ ...each, ...got });
    }
  }
  await Promise.all(Array.from({ length: Number(env.DIAGNOSIS_JOBS ?? 1) }, work));
  const right = rows.filter((row) => row.diagnosis.cause === row.cause);
  const open = rows.filter((row) => ["undetermined", "none"].includes(row.diagnosis.cause));
  const blamed = (cause) => rows.filter((row) => row.diagnosis.cause === cause && row.cause !== cause);
  const avoidable = rows.filter((row) => row.bug?.hiding_flags.length && options === usual);
  const avoided = avoidable.filter((row) => hasSingleFlagWorkaround(row.bug, row.diagnosis));
  if (avoidable.length) console.log(`single-flag workarounds, lower levels aside: ${avoided.length} of ${avoidable.length}`);
  const labelled = rows.filter((row) => row.lines);
  const located = labelled.filter((row) => hasRightLine(row, row.diagnosis));
  if (labelled.length) console.log(`the right line, within one: ${located.length} of ${labelled.length}`);
  const share = (count) => `${count} (${Math.round((100 * count) / (rows.length || 1))}%)`;
  return [
    title,
    rows.length,
    share(right.length),
    share(open.length),
    share(rows.length - right.length - open.length),
    blamed("nonportable-code").length,
    blamed("toolchain-bug").length,
    median(rows.map((row) => row.diagnosis.builds ?? 0)) ?? "-",
    ...["seconds", "cpu"].map((time) => `${median(rows.map((row) => row[time]))?.toFixed(1) ?? "-"} s`),
  ];
}

const { toolchains } = await agentJson(["info"], usual);
console.log(`Compilers: ${[...new Set(toolchains.map(({ compiler }) => `${compiler.family} ${compiler.version}`))].join(", ")}`);
const table = [["set", "cases", "right", "no cause", "wrong", "blames program", "blames tool", "median builds", "median time", "median CPU"]];
for (const [name, cases] of Object.entries({ ...sets, alone })) {
  const isWanted = env.DIAGNOSIS_SETS ? env.DIAGNOSIS_SETS.split(",").includes(name) : true;
  if (isWanted) table.push(await score(name, cases(), name === "alone" ? withoutCompilers() : usual));
}
console.log();
for (const row of table) console.log(row.map((cell, i) => (i ? String(cell).padStart(Math.max(table[0][i].length, 9)) : cell.padEnd(12))).join("  "));
