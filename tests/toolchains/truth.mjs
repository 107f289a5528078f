// Holds the agent to the measured tables, row by row.
import { execFileSync } from "node:child_process";
import { cpuFeatures, manifests, truthRows } from "../e2e/support/catalogue.mjs";

// Only what the tables' targets need. A row is excused on this evidence, never on the agent's word.
const featureOfMacro = {
  __AVX2__: "avx2",
  __FMA__: "fma",
  __SSE4A__: "sse4a",
  __AVX512F__: "avx512f",
  __AVX512VL__: "avx512vl",
  __AVX512VBMI__: "avx512vbmi",
  __AVX512BF16__: "avx512_bf16",
  __AVX512FP16__: "avx512_fp16",
};

function cpuCanRun(compiler, row) {
  const targets = row.flags.split(" ").filter((flag) => flag.startsWith("-m"));
  const macros = execFileSync(compiler, [...targets, "-dM", "-E", "-xc", "/dev/null"], { encoding: "utf8" });
  const needed = Object.entries(featureOfMacro)
    .filter(([macro]) => macros.includes(`#define ${macro} `))
    .map(([, feature]) => feature);
  const declared = manifests.get(row.reproducer).variants.flatMap((variant) => variant.isa ?? []);
  return [...needed, ...declared].every((feature) => cpuFeatures.has(feature));
}

/** Reproducers whose tables try the same flag lists share one run of the agent. */
function batches(rows) {
  const byFlags = new Map();
  for (const id of new Set(rows.map((row) => row.reproducer))) {
    const flagLists = [...new Set(rows.filter((row) => row.reproducer === id).map((row) => row.flags))].sort();
    const batch = byFlags.get(flagLists.join("\n")) ?? { flagLists, ids: [] };
    batch.ids.push(id);
    byFlags.set(flagLists.join("\n"), batch);
  }
  return byFlags.values();
}

/** A row has a result for each variant and thread count. A `fail` needs only one of them. */
export function agrees(row, results) {
  const outcomes = results.map((result) => result.outcome).filter((outcome) => outcome !== "skipped");
  return outcomes.includes(row.outcome) && outcomes.every((outcome) => [row.outcome, "pass"].includes(outcome));
}

export async function checkTruth({ label, path, run, wanted, tally }) {
  const rows = truthRows.filter((row) => row.toolchain === label && wanted(row.reproducer));
  for (const { flagLists, ids } of batches(rows)) {
    const results = await run(ids, flagLists.map((flags) => `--flags=${flags}`));
    for (const row of rows.filter(({ reproducer }) => ids.includes(reproducer))) {
      const own = results.filter((it) => it.reproducer === row.reproducer && it.flags.join(" ") === row.flags);
      if (agrees(row, own)) {
        tally.count("rows agreed");
      } else if (own.length && own.every((it) => it.outcome === "skipped") && !cpuCanRun(path, row)) {
        tally.count("rows unrunnable");
      } else {
        tally.fault("rows disagreed", `${row.reproducer} [${row.flags}] should be ${row.outcome}`, own);
      }
    }
  }
}
