// Programs from public reports, on which a diagnosis once accused the wrong party or nobody.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cpuFeatures } from "./support/catalogue.mjs";
import { agentJson, root, scratch } from "./support/programs.mjs";
import { compilerOf, pathWith, withoutDebianGcc, wordsOf } from "./support/verdicts.mjs";

const folder = join(root, "tests/fixtures/diagnosis/outside");
const home = scratch();

// gfortran has no other family here, so only a later version can show its bugs.
const laterGcc = compilerOf("conda:gcc-15.2.0");

for (const name of readdirSync(folder)) {
  const cwd = join(folder, name);
  const { sources, compiler, flags, expect, cause, lines } = JSON.parse(readFileSync(join(cwd, "case.json"), "utf8"));
  const needsLater = cause === "toolchain-bug" && /gfortran/.test(compiler);
  const skip =
    withoutDebianGcc ||
    (!compilerOf(compiler) && `needs ${compiler}`) ||
    (needsLater && !laterGcc && "needs conda:gcc-15.2.0") ||
    (/avx512/.test(flags) && !cpuFeatures.has("avx512dq") && "this CPU lacks AVX-512");

  test(`${name} is ${cause}`, { skip }, async () => {
    const args = ["try", ...sources, `--cc=${compilerOf(compiler)}`, `--flags=${flags}`, ...(expect ? [`--expect=${expect}`] : [])];
    const PATH = `/usr/bin:/bin${needsLater ? `:${join(laterGcc, "..")}` : ""}`;
    const [diagnosis] = (await agentJson(args, { home, cwd, env: { PATH } })).diagnoses;
    assert.equal(diagnosis.cause, cause, wordsOf(diagnosis));
    if (cause !== "nonportable-code") return;
    const [{ line }] = diagnosis.locations;
    assert.ok(line >= lines[0] - 1 && line <= lines.at(-1) + 1, `line ${line}`);
    assert.ok(!diagnosis.workarounds.flat().some((flag) => flag.startsWith("-O")), "no level works but by luck");
  });
}

test("what GCC 15 assumes of a program's own new is a documented change", { skip: !laterGcc && "needs conda:gcc-15.2.0" }, async () => {
  const options = { home, cwd: join(root, "tests/fixtures/instruments"), env: { PATH: "/usr/bin:/bin" } };
  const [{ cause, workarounds }] = (await agentJson(["try", "own-allocator.cpp", `--cc=${laterGcc}`, "--flags=-O2"], options)).diagnoses;
  assert.deepEqual([cause, workarounds], ["permitted-optimization", [["-fno-assume-sane-operators-new-delete"]]]);
});

test("a segmentation fault under OpenMP is not put down to the order of a sum", { skip: withoutDebianGcc }, async () => {
  const source = `#include <signal.h>
int main(void) {
  float sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 64; i++) sum += 1;
#ifdef _OPENMP
  raise(SIGSEGV);
#endif
  return sum != 64;
}
`;
  const options = { home, cwd: scratch({ "sum.c": source }), env: { PATH: pathWith(["gcc"]) } };
  const [{ cause }] = (await agentJson(["try", "sum.c", "--cc=gcc", "--flags=-O2 -fopenmp", "--threads=2"], options)).diagnoses;
  assert.ok(!["test-too-strict", "permitted-optimization"].includes(cause), cause);
});
