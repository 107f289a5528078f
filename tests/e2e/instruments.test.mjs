// Each instrument finds the fault in a small program, and none accuses that program's sound twin.
// The expected output is one that no program prints, so that the twin is diagnosed too.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agentJson, root, scratch } from "./support/programs.mjs";
import { installed, pathWith } from "./support/verdicts.mjs";

const programs = join(root, "tests/fixtures/instruments");
const expected = join(scratch({ expected: "something else\n" }), "expected");
const home = scratch();
const GCC = ["gcc", "g++", "gfortran"];
const ACCUSATION = /a report from|warns/;

const builds = (compiler, flags) =>
  spawnSync(compiler, [...flags, "-xc", "-", "-o", join(scratch(), "a")], { input: "int main(void) { return 0; }" }).status === 0;

function skipWithout(tools) {
  const missing = tools.find((tool) => !installed(tool));
  if (missing) return `needs ${missing}`;
  return tools.includes("clang") && !builds("clang", ["-fopenmp", "-fsanitize=thread"]) && "needs clang's compiler-rt and libomp";
}

/** Diagnoses the program on a machine that has only those tools. The first is the suspect. */
async function diagnose(file, tools, flags, expectation = ["--expect", expected]) {
  const PATH = pathWith(tools);
  const args = ["try", file, "--cc", tools[0], `--flags=${flags}`, ...expectation];
  const [diagnosis] = (await agentJson(args, { home, cwd: programs, env: { PATH } })).diagnoses;
  return { ...diagnosis, evidence: [...(diagnosis.evidence_for ?? []), ...(diagnosis.evidence_against ?? [])] };
}

function assertCleared({ evidence, experiments }, instrument) {
  assert.ok(experiments.some(({ text }) => instrument.test(text)), JSON.stringify(experiments));
  assert.deepEqual(evidence.filter((line) => ACCUSATION.test(line)), []);
}

for (const [what, file, tools, flags, instrument, report] of [
  ["a cast out of range", "float-cast.c", ["gcc"], "-O2", /sanitizers/, /outside the range/],
  ["a use after return", "after-return.c", ["clang"], "-O2", /sanitizers/, /stack-use-after-return/],
  ["an index past a vector's size", "past-size.cpp", GCC, "-O2", /sanitizers/, /__n < this->size/],
  ["a Fortran index out of bounds", "bounds.F90", GCC, "-O2", /sanitizers/, /above upper bound/],
  ["a Fortran integer divided by zero", "divide.F90", GCC, "-O2", /sanitizers/, /SIGFPE/],
  ["an unset variable, under valgrind", "unset.F90", [...GCC, "valgrind"], "-O2", /valgrind/, /valgrind/],
  ["an unset variable, without valgrind", "unset.F90", GCC, "-O2", /poisoned/, /unset memory holds/],
  ["unset memory, under MemorySanitizer", "unset-heap.c", ["clang"], "-O2", /MemorySanitizer/, /MemorySanitizer/],
  ["a race, under Archer", "race.c", ["clang"], "-O2 -fopenmp", /ThreadSanitizer/, /data race/],
  ["a race in Fortran", "race.F90", GCC, "-O2 -fopenmp", /ThreadSanitizer/, /data race/],
  ["a dependence on the order of evaluation", "order.c", ["gcc"], "-O2", /sanitizers/, /changes with the order/],
  ["type punning that runs", "punning.c", ["gcc", "valgrind"], "-O2", /lines that run/, /type-punned/],
  ["the use of a missing result", "no-result.c", ["gcc", "clang", "valgrind"], "-O2", /MemorySanitizer/, /MemorySanitizer/],
]) {
  const skip = skipWithout(tools);

  test(`${what} is found at its line`, { skip }, async () => {
    const { evidence } = await diagnose(file, tools, flags);
    const line = readFileSync(join(programs, file), "utf8").split("\n").findIndex((text) => text.includes("FAULT")) + 1;
    const place = new RegExp(`${file}:${line}\\b`);
    assert.ok(evidence.some((text) => report.test(text) && place.test(text)), evidence.join("\n"));
  });

  test(`the sound twin of ${what} is not accused`, { skip }, async () => {
    assertCleared(await diagnose(file, tools, `${flags} -DSOUND`), instrument);
  });
}

test("a local that GCC's AddressSanitizer misaligns is no fault of the program", { skip: skipWithout(["gcc"]) }, async () => {
  assertCleared(await diagnose("aligned-local.c", ["gcc"], "-O2 -fstack-protector-strong"), /sanitizers/);
});

test("a program's own new and delete are no mismatch", { skip: skipWithout(GCC) }, async () => {
  assertCleared(await diagnose("own-allocator.cpp", GCC, "-O2"), /sanitizers/);
  if (installed("valgrind")) assertCleared(await diagnose("own-allocator.cpp", [...GCC, "valgrind"], "-O2"), /valgrind/);
});

test("nor are they when the sanitizers are run once more, for a program that stops early", { skip: skipWithout(GCC) }, async () => {
  const source = readFileSync(join(programs, "own-allocator.cpp"), "utf8").replace(/}\s*$/, "    __builtin_trap();\n}\n");
  const { evidence } = await diagnose(join(scratch({ "stops.cpp": source }), "stops.cpp"), GCC, "-O2");
  assert.deepEqual(evidence.filter((line) => /mismatch/.test(line)), []);
});

test("what OpenMP's constructs order under libgomp is no race", { skip: skipWithout(["gcc"]) }, async () => {
  const diagnosis = await diagnose("ordered-by-openmp.c", ["gcc"], "-O2 -fopenmp");
  assertCleared(diagnosis, /ThreadSanitizer/);
  assert.equal(diagnosis.experiments.find(({ text }) => /ThreadSanitizer/.test(text)).outcome, "pass");
});

test("libgomp's tasks are not put to a sanitizer that cannot see their order", { skip: skipWithout(["gcc"]) }, async () => {
  const { evidence, experiments } = await diagnose("ordered-by-tasks.c", ["gcc"], "-O2 -fopenmp");
  assertCleared({ evidence, experiments }, /sanitizers/);
  assert.ok(!experiments.some(({ text }) => /ThreadSanitizer/.test(text)));
});

test("a reduction over tasks is not put to Archer, which takes it for a race", { skip: skipWithout(["clang"]) }, async () => {
  assertCleared(await diagnose("task-reduction.c", ["clang"], "-O2 -fopenmp"), /sanitizers/);
});

for (const [file, flags] of [["divide.F90", "-O2 -DSOUND -ffpe-trap=zero"], ["halting.f90", "-O2"]]) {
  test(`a real divided by zero is no fault, though ${file} crashes with ${flags}`, { skip: skipWithout(GCC) || process.arch !== "x64" }, async () => {
    const diagnosis = await diagnose(file, GCC, flags);
    assertCleared(diagnosis, /sanitizers/);
    assert.doesNotMatch(diagnosis.next_step, /libasan/);
  });
}

test("a pointer to an internal procedure does not stop the sanitizers", { skip: skipWithout(GCC) }, async () => {
  const { experiments } = await diagnose("internal-procedure.f90", GCC, "-O2");
  assert.equal(experiments.findLast(({ text }) => /sanitizers/.test(text)).outcome, "pass");
});

for (const compiler of ["gcc", "clang"]) {
  test(`a read through another type, of which no compiler warns, is found for ${compiler}`, { skip: skipWithout(["gcc", "clang"]) }, async () => {
    const { cause, summary } = await diagnose("aliasing.c", [...new Set([compiler, "clang"])], "-O2", []);
    assert.equal(cause, "nonportable-code");
    assert.match(summary, /aliasing\.c:4\b.*written as float is read as int/);
  });
}

test("valid changes of type are not reported, and the fault after them is", { skip: skipWithout([...GCC, "clang", "clang++"]) }, async () => {
  const { summary } = await diagnose("type-changes.cpp", [...GCC, "clang", "clang++"], "-O2", []);
  assert.match(summary, /type-changes\.cpp:\d+, in high_word: what was written as double is read as int/);
});
