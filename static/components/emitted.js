// Compile-time evidence: how often instructions occur in the GPU code that a compiler made.

import { h, quiet } from "../lib/dom.js";
import { compareVersions, distinct, groupBy } from "../lib/format.js";
import { flagList } from "./code.js";
import { compilerLink, toolName } from "./environment.js";
import { facts, section, table } from "./layout.js";

/** @typedef {import("../lib/types.js").Result} Result */

/**
 * A row for each group of a result's targets that have the same counts.
 * @param {Result} result
 * @param {string[]} names
 */
function rowsOf({ toolchain, flags, emitted }, names) {
  const codes = [...groupBy(emitted, ({ level, target }) => `${level} ${target}`).values()];
  /** @param {Result["emitted"]} code */
  const counts = (code) => names.map((name) => code.find((item) => item.name === name)?.count);
  const alike = groupBy(codes, (code) => [code[0].level, counts(code)].join());
  return [...alike.values()].map((group) => [
    [compilerLink(toolchain.compiler), " ", flagList(flags)],
    [group[0][0].level.toUpperCase(), " ", quiet(group.map(([{ target }]) => target).join(", "))],
    ...counts(group[0]).map((count) => count ?? quiet("unknown")),
  ]);
}

/** @param {Result[]} results */
export function emittedSection(results) {
  const counted = results.filter(({ emitted }) => emitted.length);
  if (!counted.length) return null;
  const builds = groupBy(counted, (result) =>
    [toolName(result.toolchain.compiler), result.flags].join(),
  );
  const all = counted.flatMap(({ emitted }) => emitted);
  const names = distinct(all.map(({ name }) => name));
  const rows = [...builds.keys()]
    .sort(compareVersions)
    .flatMap((key) => rowsOf(builds.get(key)?.[0] ?? counted[0], names));
  return section(
    {
      id: "emitted",
      title: "Compile-time evidence",
      note: "Instructions counted in the compiled code. These are not runs, and decide no outcome.",
    },
    facts(names.map((name) => [name, all.find((item) => item.name === name)?.question])),
    h("div", { class: "tall" }, table("Instruction counts", ["Build", "Code", ...names], rows)),
  );
}
