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

const defaultMatrix = (run, wanted, options) => run([...manifests.keys()].filter(wanted), options);

/** The sandbox, the shortcuts and the cache must change no outcome, and nothing that flags mean. */
export async function checkPlain({ run, wanted, tally }) {
  const nameOf = ({ reproducer, variant, flags, threads }) => `${reproducer}/${variant} [${flags.join(" ")}] ${threads ?? ""}`;
  const gist = ({ outcome, permits, march, isa } = {}) => JSON.stringify([outcome, permits, march, isa]);
  const byName = async (options) => new Map((await defaultMatrix(run, wanted, options)).map((result) => [nameOf(result), result]));
  const usual = await byName([]);
  const plain = await byName(["--sandbox=none", "--no-cache", "--no-shortcuts"]);
  for (const name of new Set([...usual.keys(), ...plain.keys()])) {
    const both = [usual.get(name), plain.get(name)];
    if (gist(both[0]) === gist(both[1])) tally.count("plain alike");
    else tally.fault("plain unlike", `${name} changes without the sandbox, shortcuts and cache`, both.filter(Boolean));
  }
}

export async function checkMatrix({ label, run, wanted, tally }) {
  for (const result of await defaultMatrix(run, wanted, [])) {
    if (isExplained(label, result)) {
      tally.count(harmless.includes(result.outcome) ? `matrix ${result.outcome}` : "matrix explained");
    } else {
      tally.fault("matrix unexplained", `${result.reproducer} [${result.flags.join(" ")}] is unexplained`, [result]);
    }
  }
}
