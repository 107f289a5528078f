// A strip of a tool's versions: which misbehave, which are fixed, and which nobody has tested.

import { combinations, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { groupBy } from "../lib/format.js";
import { links } from "../lib/links.js";
import { versionStates } from "../lib/version-states.js";
import { sign } from "./outcome.js";

/**
 * The tool whose versions to show. An assembler's bug must not be laid at the compiler's door.
 * @param {import("../lib/types.js").ReproducerBrief} reproducer
 */
export function toolAtFault({ component }) {
  return component === "assembler" || component === "linker" ? component : "compiler";
}

/**
 * @param {import("../lib/types.js").ReproducerBrief} reproducer
 * @param {URLSearchParams} filters
 */
export async function versionStrips(reproducer, filters) {
  const tool = toolAtFault(reproducer);
  const rows = `${tool},${tool}_version`;
  const [matrix, known] = await Promise.all([
    get("/matrix", filters, { rows, columns: "flags" }),
    combinations(rows),
  ]);
  const isBug = reproducer.cause === "toolchain-bug";
  const states = versionStates(
    matrix,
    known.map(({ key }) => key),
    isBug,
  );
  const strips = [...groupBy(states, ({ family }) => family)].map(([family, versions]) => {
    const items = versions.map(({ version, outcome, word }) => {
      const filter = { [tool]: family, [`${tool}_version`]: version };
      const href = links.explore(filters, filter, { rows, columns: "flags" });
      const parts = [h("b", {}, version), h("span", {}, sign(outcome), ` ${word}`)];
      return h("li", {}, h("a", { class: "version", href, "data-outcome": outcome }, parts));
    });
    return [h("dt", {}, family), h("dd", {}, h("ol", { class: "strip" }, items))];
  });
  return h("dl", { class: "strips" }, strips);
}
