// Reproducers with their outcomes, under some filters.

import { h, link, quiet } from "../lib/dom.js";
import { groupBy } from "../lib/format.js";
import { links } from "../lib/links.js";
import { FAILURES, total } from "../lib/words.js";
import { sentence } from "./code.js";
import { table } from "./layout.js";
import { spread } from "./outcome.js";

/** @typedef {{id: string, title: string, counts: import("../lib/types.js").Counts}} Counted */

/** What the results say of a reproducer. The first that has a result holds. */
export const STANDINGS = [
  { id: "failing", title: "Fails", outcomes: FAILURES },
  { id: "differing", title: "Differs as permitted", outcomes: ["differs"] },
  { id: "passing", title: "Passes wherever it ran", outcomes: ["pass"] },
  { id: "untested", title: "Untested", outcomes: [] },
];

/**
 * @template {Counted} Item
 * @param {Item[]} reproducers
 */
export function byStanding(reproducers) {
  const groups = groupBy(reproducers, ({ counts }) => {
    return STANDINGS.find(({ outcomes }) => total(counts, outcomes))?.id ?? "untested";
  });
  return STANDINGS.map((standing) => ({ ...standing, members: groups.get(standing.id) ?? [] }));
}

/**
 * @template {Counted} Item
 * @param {string} label
 * @param {Item[]} reproducers
 * @param {import("../lib/links.js").Query} filters
 * @param {Record<string, (item: Item) => import("../lib/dom.js").Content>} [more]  columns
 */
export function reproducerTable(label, reproducers, filters, more = {}) {
  const rows = reproducers.map((item) => [
    [
      link(links.reproducer(item.id, filters), sentence(item.title)),
      h("div", {}, quiet(h("code", {}, item.id))),
    ],
    ...Object.values(more).map((cell) => cell(item)),
    spread(item.counts, (outcome) => links.results(filters, { reproducer: item.id, outcome })),
  ]);
  const drawn = table(label, ["Reproducer", ...Object.keys(more), "Results"], rows);
  return h("div", { class: "reproducers" }, drawn);
}

/**
 * A table for each standing. Those that do not misbehave start closed.
 * @param {Counted[]} reproducers
 * @param {import("../lib/links.js").Query} filters
 */
export function standingTables(reproducers, filters) {
  return byStanding(reproducers).map(({ id, title, members }) => {
    const open = id === "failing" || id === "differing";
    const summary = h("summary", {}, h("strong", {}, title), quiet(` ${members.length}`));
    const drawn = reproducerTable(title, members, filters);
    return members.length > 0 && h("details", { open }, summary, drawn);
  });
}
