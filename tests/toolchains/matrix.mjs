// Runs the default matrix, and looks for accusations that the catalogue cannot explain.
// tests/fixtures/truth/README.md gives the rule.
import { manifests, readTable, toolchainOf, truthRows } from "../e2e/support/catalogue.mjs";

const surprises = readTable("surprises.tsv");
const harmless = ["pass", "differs", "build-error", "skipped"];

export function isExplained(label, { reproducer, flags, outcome }) {
  const same = (row) => row.reproducer === reproducer && row.outcome === outcome;
  return (
    harmless.includes(outcome) ||
    truthRows.some((row) => same(row) && row.toolchain === label) ||
    surprises.some((row) => same(row) && toolchainOf(row.compiler) === label && row.flags === flags.join(" "))
  );
}

export async function checkMatrix({ label, run, wanted, tally }) {
  for (const result of await run([...manifests.keys()].filter(wanted), [])) {
    if (isExplained(label, result)) {
      tally.count(harmless.includes(result.outcome) ? `matrix ${result.outcome}` : "matrix explained");
    } else {
      tally.fault("matrix unexplained", `${result.reproducer} [${result.flags.join(" ")}] is unexplained`, [result]);
    }
  }
}
