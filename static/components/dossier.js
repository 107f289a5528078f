// All that is known against one compiler, CPU or GPU: the body of its page.

import { factors, get, items } from "../lib/api.js";
import { h, link } from "../lib/dom.js";
import { links, merged } from "../lib/links.js";
import { volunteerCommand } from "./code.js";
import { findingList, isPermitted } from "./finding.js";
import { figures, pageHead, section } from "./layout.js";
import { notice } from "./notice.js";
import { spread } from "./outcome.js";
import { standingTables } from "./reproducer-table.js";
import { matrixWithResults } from "./matrix-results.js";

/**
 * @typedef {import("../lib/types.js").Finding} Finding
 * @typedef {import("../lib/dom.js").Content} Content
 *
 * @typedef {object} Subject
 * @property {string} name
 * @property {string} kind
 * @property {import("../lib/links.js").Query} filter
 * @property {(finding: Finding) => boolean} isCharged  Whether a finding is against the subject.
 * @property {{charged: string, none: string, others: string}} words
 * @property {string} columns  The factors that its matrix sets against the reproducers.
 * @property {Content} neighbours  Links to others of its kind.
 * @property {import("../lib/links.js").Query} setup  For "Am I affected?".
 */

const FINDINGS_SHOWN = 8;

/**
 * Being present when something fails is no fault, so findings are sorted by whom they name.
 * @param {Subject} subject
 * @param {Finding[]} findings
 */
function findingSections({ isCharged, words }, findings) {
  const permitted = findings.filter(isPermitted);
  const charged = findings.filter((finding) => !isPermitted(finding) && isCharged(finding));
  const others = findings.filter((finding) => !isPermitted(finding) && !isCharged(finding));
  return [
    section(
      { id: "findings", title: words.charged },
      charged.length
        ? findingList(charged, FINDINGS_SHOWN)
        : h("p", { class: "quiet" }, words.none),
    ),
    others.length > 0 &&
      section(
        { id: "others", title: "Other failures seen with it", note: words.others },
        findingList(others, FINDINGS_SHOWN / 2),
      ),
    permitted.length > 0 &&
      section(
        { id: "permitted", title: "Permitted differences", note: "None of these is a bug." },
        findingList(permitted, FINDINGS_SHOWN / 2),
      ),
  ];
}

/**
 * @param {Subject} subject
 * @param {URLSearchParams} query
 * @returns {Promise<import("../lib/router.js").Page>}
 */
export async function dossier(subject, query) {
  const { name, filter, columns } = subject;
  const axes = { rows: "reproducer", columns };
  const [summary, findings, reproducers, matrix, known] = await Promise.all([
    get("/summary", filter),
    items("/findings", filter),
    items("/reproducers", filter),
    get("/matrix", filter, axes),
    factors(),
  ]);
  const head = pageHead({
    above: subject.kind,
    title: name,
    lead: subject.neighbours,
    data: { JSON: links.api("/findings", filter), Feed: links.api("/findings.atom", filter) },
  });
  if (!summary.results) {
    const text = `Nothing has been run with ${name}. That does not make it safe. To test it:`;
    return {
      title: name,
      content: [head, notice("Untested", h("p", {}, text), volunteerCommand())],
    };
  }
  const totals = h(
    "div",
    { class: "totals" },
    figures([
      [summary.results, "result"],
      [summary.machines, "machine"],
      [summary.volunteers, "volunteer"],
    ]),
    spread(summary.counts, (outcome) => links.results(filter, { outcome })),
    h("a", { class: "button", href: links.affected(subject.setup) }, "Am I affected?"),
  );
  const tools = link(links.explore(filter, axes), "Explore");
  const grid = await matrixWithResults(matrix, merged(filter), query, known);
  const content = [
    [head, totals, findingSections(subject, findings)],
    section({ id: "reproducers", title: "Every reproducer" }, standingTables(reproducers, filter)),
    section({ id: "matrix", title: "Matrix", tools }, grid),
  ];
  return { title: name, content };
}
