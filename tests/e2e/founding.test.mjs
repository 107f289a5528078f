// The five founding cases behave as they were reported and measured, through the real agent.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { catalogueDir, cpuFeatures, manifests } from "./support/catalogue.mjs";
import { agentJson, scratch, startServer, toolchainsDir } from "./support/programs.mjs";

const founding = ["omp-gather-sum", "qr-rank-fma", "lfsr113-ishft", "signed-zero-add", "diff-of-products"];
const run = (ids, args, options) =>
  agentJson(["run", "--no-diagnose", ...ids.flatMap((id) => ["--only", id]), ...args], options);
const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8" });

function only(results, id, flags) {
  const found = results.filter((it) => it.reproducer === id && it.variant === "host" && it.flags.join(" ") === flags);
  assert.equal(found.length, 1, `results of ${id} with ${flags}`);
  return found[0];
}

const values = (result) => Object.fromEntries(result.checks.map(({ name, got }) => [name, got]));

describe("the default matrix on the system's compilers", () => {
  // The agent rightly skips -march=znver3 on a CPU that lacks one of its extensions.
  function skippedOffZen(t, result) {
    const skipped = result.outcome === "skipped" && !["sse4a", "vaes"].every((it) => cpuFeatures.has(it));
    if (skipped) t.skip(result.reason);
    return skipped;
  }
  let gcc, clang;
  before(async () => {
    ({ results: gcc } = await run(founding, ["--cc", "gcc"]));
    ({ results: clang } = await run(founding, ["--cc", "clang"]));
  });

  test("accuses neither, and builds every case", () => {
    const bad = [...gcc, ...clang].filter((it) => !["pass", "differs", "skipped"].includes(it.outcome));
    assert.deepEqual(bad, []);
    for (const id of founding) assert.equal(only(gcc, id, "-O0").outcome, "pass", id);
  });

  test("diff-of-products gives both reported values", (t) => {
    const fused = only(gcc, "diff-of-products", "-O2 -march=znver3");
    if (skippedOffZen(t, fused)) return;
    assert.equal(fused.outcome, "differs");
    assert.equal(values(fused)["from-locals"], "0xc1770011ce05d000");
    assert.equal(values(fused)["from-memory"], "0xc1770011ce05cfe0");
    assert.equal(values(fused).kahan, "0xc1770011ce05cf06");
    assert.equal(only(gcc, "diff-of-products", "-O2 -march=znver3 -ffp-contract=off").outcome, "pass");
  });

  test("qr-rank-fma differs for znver3, and either cure makes it pass", (t) => {
    const fused = only(gcc, "qr-rank-fma", "-O2 -march=znver3");
    if (skippedOffZen(t, fused)) return;
    assert.equal(fused.outcome, "differs");
    for (const cure of ["-fno-expensive-optimizations", "-ffp-contract=off"]) {
      assert.equal(only(gcc, "qr-rank-fma", `-O2 -march=znver3 ${cure}`).outcome, "pass");
    }
  });

  test("signed-zero-add keeps the negative zero under -ffast-math, which permits it", () => {
    for (const results of [gcc, clang]) {
      const fast = only(results, "signed-zero-add", "-O2 -ffast-math");
      assert.equal(fast.outcome, "differs");
      assert.equal(values(fast).float, "0x80000000");
    }
  });

  test("lfsr113-ishft passes under gfortran at every level", () => {
    const outcomes = gcc.filter((it) => it.reproducer === "lfsr113-ishft" && it.variant === "host").map((it) => it.outcome);
    assert.deepEqual(new Set(outcomes), new Set(["pass"]));
  });
});

test("lfsr113-ishft catches an arithmetic shift in every form but IBITS", async () => {
  const original = manifests.get("lfsr113-ishft");
  // What the faulty compiler did, written into the source.
  const source = readFileSync(join(catalogueDir, "lfsr113-ishft/host.f90"), "utf8");
  const folder = scratch({
    "manifest.json": { ...original, id: "arithmetic", variants: original.variants.slice(0, 1) },
    "host.f90": source.replace(/ishft(\((?:(?:ieor\(ishft\(z, q\), z\))|ieor\(ieor.*\)|[-\w]+), )-(\w\))/g, "shifta$1$2"),
  });
  const { results } = await run(["arithmetic"], ["--reproducers", folder, "--cc", "gcc", "--flags=-O2"]);
  const result = only(results, "arithmetic", "-O2");
  assert.equal(result.outcome, "wrong");
  assert.equal(values(result).memory, "0xfffffffe");
  assert.deepEqual(result.checks.filter(({ got, want }) => got === want).map(({ name }) => name), ["ibits", "exit"]);
});

const trigger = "-O3 -march=skylake-avx512";
const compileGather = (flags, ...args) =>
  output("gcc", "-fopenmp", `-I${catalogueDir}`, ...flags.split(" "), join(catalogueDir, "omp-gather-sum/allreduce.c"), ...args);

/** Newer GCCs avoid gathers on Skylake, and then no assembler has one to get wrong. */
const noGather = (flags) =>
  (process.arch !== "x64" || !/vpgatherqq.*8\(,/.test(compileGather(flags, "-S", "-o", "-"))) &&
  `this gcc emits no gather with ${flags}`;

const oldAs = join(toolchainsDir, "as-2.31.1/bin/x86_64-conda-linux-gnu-as");
const noOldAs = !existsSync(oldAs) && "run scripts/install-toolchains conda:as-2.31.1";

const skip = noOldAs || noGather(trigger);
const folderWithOldAs = () => {
  const folder = scratch();
  symlinkSync(oldAs, join(folder, "as"));
  return folder;
};
const firstOnPath = (folder) => ({ env: { PATH: `${folder}:${process.env.PATH}` } });
const safe = ["-O2 -march=skylake-avx512", "-O3"];
const matrix = ["--cc", "gcc", ...[trigger, ...safe].map((flags) => `--flags=${flags}`)];

/** Without AVX-512 the agent must not run that code at all. */
function assertOutcomes(results, underTrigger) {
  const avx512 = cpuFeatures.has("avx512vl");
  assert.equal(only(results, "omp-gather-sum", trigger).outcome, avx512 ? underTrigger : "skipped");
  assert.equal(only(results, "omp-gather-sum", safe[0]).outcome, avx512 ? "pass" : "skipped");
  assert.equal(only(results, "omp-gather-sum", safe[1]).outcome, "pass");
  assert.equal(only(results, "omp-gather-sum", safe[1]).threads, 16);
}

test("GNU as 2.31.1 encodes the gather's displacement of 8 as 1", { skip }, () => {
  const object = join(scratch(), "allreduce.o");
  function displacements(flags, ...args) {
    compileGather(flags, ...args, "-c", "-o", object);
    return [...new Set(output("objdump", "-d", object).match(/(?<=vpgatherqq.*)0x\w+(?=\(,)/g))];
  }
  const old = `-B${folderWithOldAs()}`;
  assert.deepEqual(displacements(trigger, old), ["0x1"]);
  assert.deepEqual(displacements(trigger), ["0x8"]);
  for (const flags of safe) assert.deepEqual(displacements(flags, old), []);
  for (const { flags } of manifests.get("omp-gather-sum").remedies.filter(({ kind }) => kind === "flag")) {
    assert.ok(!displacements(trigger, old, ...flags).includes("0x1"), flags[0]);
  }
});

test("with --as, the API tells the two assemblers' results apart", { skip }, async () => {
  const server = await startServer();
  await run(["omp-gather-sum"], [...matrix, "--as", oldAs, "--server", server.url, "--yes"]);
  assertOutcomes(await server.all("/results?assembler_version=2.31.1"), "wrong");
  assertOutcomes(await server.all("/results?assembler_version.not=2.31.1"), "pass");
  await server.stop();
});

test("the old assembler is noticed when it is first on PATH", { skip }, async () => {
  const report = await run(["omp-gather-sum"], matrix, firstOnPath(folderWithOldAs()));
  assert.deepEqual(report.toolchains.map((it) => it.assembler.version), ["2.31.1"]);
  assertOutcomes(report.results, "wrong");
});

// This shows on any AVX2 machine what the displacement does: a wrong sum, and not a crash.
const avx2 = "-O3 -march=haswell -mtune=skylake-avx512";
const noAvx2 = (!cpuFeatures.has("avx2") && "this CPU has no AVX2") || noGather(avx2);
test("a stand-in assembler with the same fault in AVX2 gathers is caught from 5 threads", { skip: noAvx2 }, async () => {
  const folder = scratch({
    as: `#!/bin/sh
for arg; do
  shift
  case $arg in *.s) sed '/vpgather/s/ 8(,/ 1(,/' "$arg" >faulty.tmp && arg=faulty.tmp ;; esac
  set -- "$@" "$arg"
done
exec /usr/bin/as "$@"
`,
  });
  chmodSync(join(folder, "as"), 0o755);
  const threads = ["4", "5", "16"].flatMap((count) => ["--threads", count]);
  const { results } = await run(["omp-gather-sum"], ["--cc", "gcc", `--flags=${avx2}`, ...threads], firstOnPath(folder));
  results.sort((a, b) => a.threads - b.threads);
  assert.deepEqual(results.map((it) => [it.threads, it.outcome, values(it).disagreements]), [
    [4, "pass", "0x00000000"],
    [5, "wrong", "0x00000000"],
    [16, "wrong", "0x00000000"],
  ]);
});
