// What this is, what misbehaves, what changed, what is covered, and how to help.

import { sentence, volunteerCommand } from "../components/code.js";
import { hardware } from "../components/environment.js";
import { findingList, isPermitted, statusTag } from "../components/finding.js";
import { columns, facts, figures, pageHead, section, when } from "../components/layout.js";
import { notice } from "../components/notice.js";
import { tally } from "../components/outcome.js";
import { quickSetupForm } from "../components/setup-form.js";
import { combinations, get, items } from "../lib/api.js";
import { h, joined, link, quiet } from "../lib/dom.js";
import { counted, groupBy } from "../lib/format.js";
import { links } from "../lib/links.js";
import { EVIDENCE, MISBEHAVIOUR, total } from "../lib/words.js";

/**
 * @typedef {import("../lib/dom.js").Content} Content
 * @typedef {import("../lib/types.js").Finding} Finding
 * @typedef {import("../lib/types.js").ReproducerBrief} ReproducerBrief
 */

const SHOWN = { failures: 7, differences: 3, changes: 4, reports: 3 };
const TITLE = "Which compilers, flags and chips change a program's answer?";
const LEAD =
  "Volunteers run small programs with known answers on their own machines. Culprit compares " +
  "the bits, and shows what misbehaves, why, and what avoids it.";

/**
 * @param {Finding[]} findings
 * @param {import("../lib/types.js").Summary} summary
 */
function failures(findings, summary) {
  const head = {
    id: "findings",
    title: "What misbehaves",
    tools: link(links.catalogue(), "All reproducers"),
  };
  if (findings.length) return section(head, findingList(findings, SHOWN.failures));
  if (!summary.results) {
    const text = "This server has no results yet. Run the agent on any Linux machine, and reload:";
    return section(head, notice("Nothing has been run", h("p", {}, text), volunteerCommand()));
  }
  const next = [link(links.explore(), "Explore the results"), ", or add another machine's."];
  return section(head, notice("No finding of a failure so far", h("p", {}, next)));
}

/** @param {ReproducerBrief[]} reproducers */
function unreproduced(reproducers) {
  const lines = reproducers
    .filter(({ counts }) => !total(counts, MISBEHAVIOUR))
    .map(({ id, title, counts }) =>
      h(
        "li",
        {},
        link(links.reproducer(id), sentence(title)),
        " ",
        quiet(total(counts, EVIDENCE) ? `${counted(counts.pass, "run")} passed` : "untested"),
      ),
    );
  const note =
    "These are in the catalogue, but have not misbehaved for any volunteer of this server. " +
    "Most need a certain toolchain or chip.";
  const head = { id: "unreproduced", title: "Not reproduced here yet", note };
  return lines.length > 0 && section(head, h("ul", { class: "flowed" }, lines));
}

/**
 * @param {Finding[]} findings
 * @param {import("../lib/types.js").ReportBrief[]} reports
 */
function changes(findings, reports) {
  const changed = findings
    .toSorted((a, b) => b.changed.localeCompare(a.changed))
    .slice(0, SHOWN.changes)
    .map((finding) => ({
      time: finding.changed,
      what: finding.changed === finding.created ? "New finding" : "Changed finding",
      content: [link(links.finding(finding), finding.reproducer), " ", statusTag(finding.status)],
      detail: sentence(finding.headline),
    }));
  const arrived = reports.map(({ id, updated, machine, counts }) => ({
    time: updated,
    what: "Report",
    content: [
      link(links.report(id), counted(total(counts), "result")),
      " from ",
      hardware(machine),
    ],
    detail: tally(counts),
  }));
  const lines = [...changed, ...arrived]
    .sort((a, b) => b.time.localeCompare(a.time))
    .map(({ time, what, content, detail }) =>
      h("li", {}, quiet(what, ", ", when(time)), h("div", {}, content), h("div", {}, detail)),
    );
  const head = {
    id: "changes",
    title: "Recent changes",
    tools: link(links.api("/findings.atom"), "Feed"),
  };
  return lines.length > 0 && section(head, h("ul", { class: "lines close small" }, lines));
}

async function coverage() {
  // A toolchain or chip that only ever skipped is not covered.
  const [compilers, cpus, gpus] = await Promise.all(
    ["compiler,compiler_version", "microarch", "gpu"].map(async (names) => {
      const found = await combinations(names, { outcome: EVIDENCE });
      return /** @type {string[][]} */ (
        found.map(({ key }) => key).filter((key) => key.every(Boolean))
      );
    }),
  );
  /** @type {[string, Content][]} */
  const families = [...groupBy(compilers, ([family]) => family)].map(([family, keys]) => [
    family,
    joined(keys.map(([, version]) => link(links.compiler(family, version), version))),
  ]);
  /** @type {(keys: string[][], href: (name: string) => string) => Content} */
  const named = (keys, href) =>
    keys.length ? joined(keys.map(([name]) => link(href(name), name))) : quiet("None yet");
  return section(
    { id: "coverage", title: "Coverage" },
    facts([...families, ["CPUs", named(cpus, links.cpu)], ["GPUs", named(gpus, links.gpu)]]),
  );
}

function volunteer() {
  const text =
    "The agent needs no root. It says what will be public and asks before it sends anything, " +
    "and it tells you what is wrong with your own toolchains.";
  return section(
    { id: "volunteer", title: "Volunteer a machine" },
    volunteerCommand(),
    h("p", { class: "quiet small" }, text),
  );
}

export async function render() {
  const [summary, findings, reproducers, reports, covered] = await Promise.all([
    get("/summary"),
    /** @type {Promise<Finding[]>} */ (items("/findings")),
    items("/reproducers"),
    items("/reports", { limit: SHOWN.reports }),
    coverage(),
  ]);
  const permitted = findings.filter(isPermitted);
  const note = "The answer changes, but a flag or a default allows it. These are not bugs.";
  const content = [
    h(
      "div",
      { class: "stack loose" },
      pageHead({ title: TITLE, lead: h("p", {}, LEAD), data: { JSON: links.api("/findings") } }),
      quickSetupForm(),
      figures([
        [summary.catalogue, "reproducer"],
        [summary.results, "result"],
        [summary.toolchains, "toolchain"],
        [summary.machines, "machine"],
        [summary.volunteers, "volunteer"],
      ]),
    ),
    columns(
      [
        failures(
          findings.filter((finding) => !isPermitted(finding)),
          summary,
        ),
        permitted.length > 0 &&
          section(
            { id: "permitted", title: "Permitted differences", note },
            findingList(permitted, SHOWN.differences),
          ),
      ],
      [volunteer(), covered, changes(findings, reports)],
    ),
    unreproduced(reproducers),
  ];
  return { title: "What misbehaves, and why", content };
}
