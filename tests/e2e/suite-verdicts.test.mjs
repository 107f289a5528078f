// What becomes of the failures of a suite's tests. Small programs stand in for the tests.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agent, agentJson, scratch } from "./support/programs.mjs";
import { privateFolder } from "./support/reproducers.mjs";

const home = scratch();
const failsIf = (condition) => `int main(void) {\n#if ${condition}\nreturn 1;\n#endif\nreturn 0; }\n`;
/** Fails only when optimized, and hides that it asks, as a miscompiled test would. */
const miscompiled = `#define JOIN(a, b) a##b\n${failsIf("JOIN(__OPTI, MIZE__)")}`;
const [NEWER, OLDER] = ["99.1.0", "5.1.0"];

/** A suite of that release. Each entry is an id and {source, own, bug, origin, ...what its variant adds}. */
function suite(release, entries) {
  const tests = Object.entries(entries).map(([id, { own = [], bug, origin, ...variant }]) => {
    const citations = bug ? [{ title: `PR ${bug}`, url: `https://bugs.example/${bug}` }] : [];
    const reproducer = { citations, origin: { suite: "made", path: `tests/${id}.c`, ...origin } };
    return [id, { ...variant, reproducer, build: [{ kind: "program", sources: ["main.c"], flags: own }] }];
  });
  const folder = privateFolder(Object.fromEntries(tests));
  const about = { format: 1, name: "made", title: "Made by a test", compiler: "gcc", release, tests: tests.length };
  writeFileSync(join(folder, "suite.json"), JSON.stringify(about));
  return ["--reproducers", folder, ...tests.map(([id]) => `--only=${id}`)];
}

/** Gives each test's result, with its diagnosis, by its id. */
async function run(release, entries, flags, compilers = ["gcc"]) {
  const args = [...suite(release, entries), ...compilers.map((name) => `--cc=${name}`), `--flags=${flags}`];
  const { results, diagnoses } = await agentJson(["run", ...args], { home });
  const ofFirst = results.filter((result) => result.toolchain === 0);
  return Object.fromEntries(ofFirst.map((result) => [result.reproducer, { ...diagnoses.find((d) => d.result === result.seq), ...result }]));
}
const pick = (results, key) => Object.fromEntries(Object.entries(results).map(([id, result]) => [id, result[key]]));

test("a test's own options hold beside the user's, and only its -O2 gives way", async () => {
  const entries = {
    level: { source: failsIf("defined __OPTIMIZE__"), own: ["-O0"] },
    size: { source: failsIf("!defined __OPTIMIZE_SIZE__"), own: ["-Os"] },
    standard: { source: failsIf("__STDC_VERSION__ != 199901L"), own: ["-std=c99"] },
    sign: { source: failsIf("defined __CHAR_UNSIGNED__"), own: ["-fsigned-char"] },
    "gives-way": { source: failsIf("!defined __FAST_MATH__"), own: ["-O2"] },
    defaults: { source: failsIf("__STDC_VERSION__ != 201112L"), default_flags: ["-std=c99", "-fno-such-pass"] },
  };
  const outcomes = pick(await run(NEWER, entries, "-Ofast -std=c11 -funsigned-char"), "outcome");
  assert.deepEqual(outcomes, Object.fromEntries(Object.keys(entries).map((id) => [id, "pass"])));
});

test("what the user's flags take away differs, and the flag is named", async () => {
  const entries = {
    nan: { source: "volatile double zero;\nint main(void) { double nan = zero / zero; return nan == nan; }\n", bug: 1 },
    sign: { source: "volatile char c = -1;\nint main(void) { return c > 0; }\n", bug: 2 },
    standard: { source: failsIf("__STDC_VERSION__ < 201112L"), bug: 3 },
    traps: { source: "volatile char c = -1;\nint main(void) { if (c > 0) *(volatile int *)8 = 0; }\n", bug: 4 },
    anyway: { source: failsIf("1"), bug: 5 },
  };
  const { anyway, ...excused } = await run(NEWER, entries, "-O2 -DUNUSED -ffast-math -funsigned-char -std=c99");
  assert.deepEqual(pick(excused, "reason"), {
    nan: "it passes without -ffast-math",
    sign: "it passes without -funsigned-char",
    standard: "it passes without -std=c99",
    traps: "it passes without -funsigned-char",
  });
  for (const { outcome, cause } of Object.values(excused)) assert.deepEqual([outcome, cause], ["differs", "permitted-optimization"]);
  assert.deepEqual([excused.sign.workarounds, excused.nan.workarounds], [[["-fno-unsigned-char"]], [["-fno-fast-math"]]]);
  assert.deepEqual([anyway.outcome, anyway.cause], ["wrong", "toolchain-bug"]);
});

const max = "volatile int max = __INT_MAX__;\n";
const failures = {
  optimizer: { source: miscompiled, origin: { every_level: true } },
  reported: { source: failsIf("1"), bug: 1 },
  feature: { source: failsIf("1") },
  paper: { source: `/* P2280R4 */\n${failsIf("1")}`, bug: 2 },
  attribute: { source: `__attribute__((of_the_future))\n${failsIf("1")}`, bug: 2 },
  changed: { source: failsIf("1"), bug: 3, origin: { added: "2005-01-01" } },
  locale: { source: '#include <locale.h>\nint main(void) { return !setlocale(LC_ALL, "xx_YY"); }\n', bug: 4 },
  asks: { source: "int main(int n, char **v) { return !__builtin_constant_p(n); }\n", bug: 5 },
  overflows: { source: `${max}int main(void) { int n = max, next = n + 1; return next > n; }\n`, own: ["-O2"], bug: 6 },
  "overflows-anyway": { source: `${max}int main(void) { int next = max + 1; return next != 0; }\n`, bug: 6 },
  "no-error": { source: failsIf("0"), should_fail: true, bug: 9 },
  reworded: { source: '#include <stdio.h>\nint main(void) { puts("N = 3"); }\n', output_pattern: "host N = 3", bug: 10 },
  unbuildable: { source: "not C\n", bug: 7 },
};

test("a compiler older than the suite is accused only of what was a bug", async () => {
  const results = await run(NEWER, failures, "-O2");
  assert.deepEqual(pick(results, "cause"), {
    optimizer: "toolchain-bug",
    reported: "toolchain-bug",
    feature: "undetermined",
    paper: "undetermined",
    attribute: "undetermined",
    changed: "undetermined",
    locale: "undetermined",
    asks: "undetermined",
    overflows: "nonportable-code",
    "overflows-anyway": "undetermined",
    "no-error": "undetermined",
    reworded: "undetermined",
    unbuildable: undefined,
  });
  assert.deepEqual([results.optimizer.confidence, results.reported.confidence], ["medium", "low"]);
  assert.deepEqual(results.optimizer.workarounds, [["-O0"]]);
  assert.ok(results.reported.builds <= 5, `${results.reported.builds} builds`);
  assert.match(results.locale.summary, /machine or the sandbox.*setlocale/);
});

test("a newer compiler, or one of another family, is not accused on the suite's word", async () => {
  const { optimizer, reported } = failures;
  const ignored = { source: `__attribute__((optimize("O0")))\n${miscompiled}`, bug: 8 };
  const newer = await run(OLDER, { optimizer, reported }, "-O2");
  const tolerated = { source: `#ifndef __clang__\nint main(void) { return 0; }\n#else\n${miscompiled}#endif\n` };
  const foreign = await run(NEWER, { reported, ignored, tolerated }, "-O2", ["clang", "gcc"]);
  assert.deepEqual(pick(newer, "cause"), { optimizer: "undetermined", reported: "undetermined" });
  assert.deepEqual(pick(foreign, "cause"), { reported: "undetermined", ignored: "undetermined", tolerated: "undetermined" });
  assert.ok(foreign.tolerated.evidence_for.some((fact) => /passes with gcc/.test(fact)));
  assert.match(foreign.ignored.summary, /what only gcc does.*ignores one of its attributes/);
});

test("the undetermined fail only a strict check", async () => {
  const check = (entries, ...more) => agent(["check", ...suite(NEWER, entries), "--cc=gcc", "--flags=-O2", ...more], { home });
  const { feature, reported } = failures;
  const runs = [await check({ feature }), await check({ feature }, "--strict"), await check({ reported })];
  assert.deepEqual(runs.map(({ status }) => status), [0, 1, 1]);
});
