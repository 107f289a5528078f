// What avoids a fault. What an agent saw pass is kept apart from what is only advised.

import { h, quiet } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { flagList, sentence } from "./code.js";

/** @typedef {import("../lib/types.js").Workaround} Workaround */

/** @type {Record<string, string>} */
const KINDS = { source: "Change the source", upgrade: "Upgrade" };

/** @param {number} machines */
function proofTag(machines) {
  if (machines)
    return h("span", { class: "tag proven" }, `seen to pass on ${counted(machines, "machine")}`);
  return h("span", { class: "tag", title: "No agent has verified it on this server" }, "advised");
}

/**
 * The findings' verified flags, then the manifest's other remedies.
 * @param {Workaround[]} workarounds
 * @param {import("../lib/types.js").Remedy[]} [remedies]
 */
export function workaroundList(workarounds, remedies = []) {
  /** @type {Map<string, {flags: string[], machines: number} & Partial<typeof remedies[0]>>} */
  const ways = new Map();
  for (const { flags, machines } of workarounds.filter(({ verified }) => verified)) {
    const most = Math.max(machines, ways.get(flags.join(" "))?.machines ?? 0);
    ways.set(flags.join(" "), { flags, machines: most });
  }
  for (const remedy of remedies) {
    const key = remedy.flags.join(" ") || remedy.text;
    ways.set(key, { machines: 0, ...ways.get(key), ...remedy });
  }
  const items = [...ways.values()].map(({ flags, machines, kind = "flag", text, compilers }) =>
    h(
      "li",
      {},
      h(
        "div",
        { class: "row" },
        h("strong", {}, KINDS[kind] ?? flagList(flags)),
        compilers?.length ? quiet(`for ${compilers.join(", ")}`) : null,
        proofTag(machines),
      ),
      text && h("p", { class: "quiet" }, sentence(text)),
    ),
  );
  if (!items.length) return h("p", { class: "quiet" }, "No workaround is known.");
  return h("ul", { class: "lines close" }, items);
}
