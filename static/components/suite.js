// A suite as totals, each of which opens into a list of its tests. The URL's `suite` says which suite
// is open, `tests` which group, and `find` the words to search for.

import { get, items } from "../lib/api.js";
import { h, joined, link } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { links, pathOf } from "../lib/links.js";
import { go } from "../lib/router.js";
import { verdictOf } from "../lib/words.js";
import { flagList, sentence } from "./code.js";
import { statusTag } from "./finding.js";
import { section, table } from "./layout.js";
import { failure } from "./notice.js";
import { badge, tally } from "./outcome.js";
import { pageQuery, paged } from "./pager.js";

/**
 * @typedef {import("../lib/dom.js").Content} Content
 * @typedef {import("../lib/links.js").Query} Query
 * @typedef {import("../lib/types.js").Suite} Suite
 * @typedef {import("../lib/types.js").SuiteTest} SuiteTest
 * @typedef {import("../lib/types.js").TestStanding} TestStanding
 * @typedef {Record<string, {title: string, outcome: string, note: string}>} Groups  `outcome` lends its sign.
 *
 * @typedef {object} SuiteView
 * @property {Groups} groups
 * @property {(name: string, page: Query) => Promise<{items: any[], next: string?,
 *   totals: Record<string, number>}>} load  Gives a page of the suite's tests.
 * @property {Record<string, (test: any) => Content>} columns  Those after the test's name.
 * @property {(suite: Suite) => Content} [note]
 */

/** @type {Groups} */
export const TEST_GROUPS = {
  bug: { title: "likely bugs", outcome: "wrong", note: "A diagnosis points to the toolchain. Several tests may show one bug, and a test's report may ask for something new." },
  undetermined: {
    title: "undetermined",
    outcome: "untested",
    note: "These fail, and nothing has shown why. A test may need a newer compiler, or what only GCC promises.",
  },
  excused: { title: "no tool at fault", outcome: "differs", note: "These fail, and a diagnosis has cleared the tools." },
  permitted: { title: "differ as permitted", outcome: "differs", note: "The flags take away what the test assumes." },
  suspected: { title: "fail nearby", outcome: "untested", note: "These fail with other flags or tools than yours." },
  "passed-nearby": {
    title: "passed nearby",
    outcome: "untested",
    note: "These passed with the nearest setup, or your flags have a workaround. That does not mean safe.",
  },
  passed: { title: "passed", outcome: "pass", note: "A pass clears only what was tried." },
  untested: { title: "untested", outcome: "untested", note: "These were not run, were skipped, or did not build." },
};

/** @param {{title: string, url: string}[]} cited */
export function bugLinks(cited) {
  return joined(
    cited.map(({ title, url }) => {
      const href = links.cited(url);
      return href && h("a", { href, class: "whole", rel: "noreferrer" }, title);
    }),
  );
}

/**
 * The cause, if a diagnosis gave one, and what was seen.
 * @param {TestStanding} standing
 */
export function standingOf({ group, cause, component, diagnosis, status, basis, seen_with: seen, example }) {
  const { outcome, title } = TEST_GROUPS[group];
  const text = cause && group !== "undetermined" ? verdictOf({ cause, component }).toLowerCase() : title;
  const result = diagnosis ?? example;
  return [
    h("div", { class: "row" }, badge(outcome, text), status && statusTag(status)),
    h(
      "div",
      { class: "quiet small" },
      joined(
        [
          seen && basis !== "run" && ["As run with ", sentence(seen)],
          result && link(links.result(result), diagnosis ? "The diagnosis" : "A result"),
        ],
        " · ",
      ),
    ),
  ];
}

/** @type {SuiteView["columns"]} */
export const TEST_COLUMNS = {
  Verdict: standingOf,
  /** @param {SuiteTest} test */
  "Avoided by": ({ workarounds }) => workarounds.length > 0 && flagList(workarounds[0]),
  /** @param {SuiteTest} test */
  Results: ({ counts }) => Object.keys(counts).length > 0 && tally(counts),
};

/**
 * This page with a suite open. A fragment that holds the page's state has to stay.
 * @param {string} name
 * @param {Query} choice
 */
function opened(name, choice) {
  const fragment = location.hash.includes("=") ? location.hash : `#suite-${name}`;
  return links.here({ suite: name, "tests-from": null }, choice) + fragment;
}

/**
 * The first group always has its figure, since none there is news too.
 * @param {Record<string, number>} totals
 * @param {Groups} groups
 * @param {(group: string) => string} hrefOf
 * @param {string?} [chosen]
 */
function groupFigures(totals, groups, hrefOf, chosen) {
  const figures = Object.entries(groups).map(([id, { title, outcome }], index) => {
    const attributes = { class: "verdict", href: totals[id] > 0 && hrefOf(id), "aria-current": id === chosen && "true" };
    const content = [h("strong", {}, number(totals[id])), badge(totals[id] ? outcome : "untested", title)];
    return (totals[id] > 0 || !index) && h(totals[id] ? "a" : "span", attributes, content);
  });
  return h("div", { class: "verdicts" }, figures);
}

/**
 * @param {Suite} suite
 * @param {string?} words
 */
function searchForm({ name, title }, words) {
  const input = h("input", {
    id: `find-${name}`,
    type: "search",
    value: words,
    maxlength: 1000,
    "aria-label": `Search ${title}`,
    placeholder: "A file, a folder or a bug's number",
    autocapitalize: "off",
    spellcheck: "false",
  });
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    go(opened(name, { find: input.value.trim() || null, tests: null }));
  };
  const button = h("button", { id: `find-${name}-button` }, "Find tests");
  return h("form", { class: "search", role: "search", "aria-label": title, submit }, input, button);
}

/**
 * @param {Awaited<ReturnType<SuiteView["load"]>>} page
 * @param {SuiteView} view
 * @param {string?} group
 */
function testList({ items: tests, next, totals }, { groups, columns }, group) {
  const total = group ? totals[group] : Object.values(totals).reduce((sum, count) => sum + count, 0);
  if (!total) return h("p", { class: "quiet" }, "No test matches.");
  const rows = tests.map((test) => [
    [link(links.reproducer(test.reproducer), test.path), h("div", { class: "small" }, bugLinks(test.links))],
    ...Object.values(columns).map((cell) => cell(test)),
  ]);
  const drawn = h("div", { class: "suite-tests" }, table("Tests", ["Test", ...Object.keys(columns)], rows));
  return [group && h("p", {}, groups[group].note), paged("tests", { items: tests, next, total }, drawn)];
}

/** @param {Suite} suite */
function headOf({ name, title, tests }) {
  const note = `${counted(tests, "test")} from a compiler's own suite. A failure counts as a bug only once a diagnosis has shown it.`;
  return { id: `suite-${name}`, title, note };
}

/**
 * @param {Suite} suite
 * @param {SuiteView} view
 */
async function suiteSection(suite, view) {
  const query = new URLSearchParams(location.search);
  const open = query.get("suite") === suite.name;
  const words = open ? query.get("find") : null;
  const group = Object.keys(view.groups).find((id) => open && id === query.get("tests")) ?? null;
  let { totals } = suite;
  /** @type {Content} */
  let list;
  try {
    const page = open && (await view.load(suite.name, { group, search: words, ...pageQuery("tests") }));
    if (page) [totals, list] = [page.totals, testList(page, view, group)];
  } catch (error) {
    list = failure(error);
  }
  return section(
    headOf(suite),
    view.note?.(suite),
    totals && groupFigures(totals, view.groups, (tests) => opened(suite.name, { tests, find: words }), group),
    searchForm(suite, words),
    list,
  );
}

/**
 * @param {Suite[]} suites
 * @param {SuiteView} view
 */
export function suiteSections(suites, view) {
  return Promise.all(suites.map((suite) => suiteSection(suite, view)));
}

/**
 * How the suites' tests do in some results.
 * @param {Query} filter
 * @returns {SuiteView}
 */
export function filteredView(filter) {
  const load = (/** @type {string} */ name, /** @type {Query} */ page) => get(`${pathOf("suites", name)}/tests`, filter, page);
  return { groups: TEST_GROUPS, columns: TEST_COLUMNS, load };
}

/**
 * Says so if the compiler is newer than the suite, whose tests are of bugs that were fixed by then.
 * @param {Suite} suite
 * @param {{family: string, version?: string}} compiler
 */
export function reachNote({ compiler: own, release }, { family, version }) {
  const newer = own === family && release && version && parseInt(version) >= parseInt(release);
  const text = `These tests came with ${own} ${release}, so they say little about that release and later ones.`;
  return newer && h("p", { class: "quiet small" }, text);
}

/** The totals alone, as links into the catalogue's page. */
export async function suiteTotals() {
  /** @type {Suite[]} */
  const suites = await items("/suites");
  return suites.map((suite) => {
    const head = { ...headOf(suite), tools: link(links.suite(suite.name), "Search its tests") };
    const note = `${head.note} Each test is counted by its gravest result with any compiler.`;
    return section({ ...head, note }, groupFigures(suite.totals ?? {}, TEST_GROUPS, (tests) => links.suite(suite.name, { tests })));
  });
}
