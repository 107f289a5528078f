// "Am I affected?": a verdict on one setup, or on each of a machine's, for every reproducer.

import { command, flagList } from "../components/code.js";
import { compilerLink, toolName } from "../components/environment.js";
import { choices, pageHead, section, unlistedLink } from "../components/layout.js";
import { detailOf, failure, notice } from "../components/notice.js";
import { badge } from "../components/outcome.js";
import { pageQuery, paged, startOf } from "../components/pager.js";
import { FIELDS, setupFields, typedSetup } from "../components/setup-form.js";
import { TEST_COLUMNS, TEST_GROUPS, reachNote, suiteSections } from "../components/suite.js";
import { listByReason, verdictList } from "../components/verdict.js";
import { commonest, get, post } from "../lib/api.js";
import { fill, h, joined, link, quiet } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { links, merged, pathOf } from "../lib/links.js";
import { go } from "../lib/router.js";

/** @typedef {import("../lib/types.js").Setup} Setup */

/** The answers, gravest first. `outcome` lends each its sign, and `parts` are the API's groups. */
const GROUPS = [
  {
    id: "affected",
    parts: ["affected"],
    outcome: "wrong",
    title: "Affected",
    note: "These fail in a way that your flags do not permit.",
  },
  {
    id: "conditional",
    parts: ["conditional"],
    outcome: "untested",
    title: "Only if",
    note: "These fail if something holds that your question leaves open.",
  },
  {
    id: "permitted",
    parts: ["permitted"],
    outcome: "differs",
    title: "Differs as permitted",
    note: "The answer changes because your flags or the defaults allow it. These are not bugs.",
  },
  {
    id: "untested",
    parts: ["suspected", "passed-nearby", "untested"],
    outcome: "untested",
    title: "Untested",
    note: "No result settles these for your setup. That does not mean safe.",
  },
  {
    id: "not-affected",
    parts: ["not-affected"],
    outcome: "pass",
    title: "Not affected",
    note: "These were run, and passed.",
  },
];

/**
 * What a pasted document says of tools and chips. Its ids and label stay out of the URL.
 * @param {string} text
 */
function readInfo(text) {
  const advice = "Paste all that culprit-agent info --json prints.";
  let info;
  try {
    info = JSON.parse(text.trim());
  } catch (error) {
    throw new Error(`That is not JSON, or is cut short. ${advice}`, { cause: error });
  }
  if (!info?.machine?.cpu || !Array.isArray(info.toolchains)) {
    throw new Error(`That has no machine and toolchains. ${advice}`);
  }
  const { arch, cpu, gpus } = info.machine;
  /** @type {import("../lib/types.js").Toolchain[]} */
  const toolchains = info.toolchains;
  return {
    format: info.format,
    machine: { arch, cpu, gpus },
    toolchains: toolchains.map((tools) => {
      const kept = Object.entries(tools).filter(([role, tool]) => {
        return role === "compiler" || (typeof tool === "object" && tool?.version);
      });
      return Object.fromEntries(kept);
    }),
  };
}

/**
 * @param {URLSearchParams} query
 * @param {string?} info
 */
function form(query, info) {
  const message = h("p", { class: "error", role: "alert" });
  const pasted = h("textarea", { id: "setup-info", rows: 4, spellcheck: "false" }, info);
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    const typed = typedSetup(element);
    try {
      // The chosen toolchain stays, unless another machine was pasted.
      const setup = pasted.value === info ? query.get("setup") : null;
      if (pasted.value.trim())
        go(links.affected({ flags: typed.flags, setup }, readInfo(pasted.value)));
      else if (typed.compiler) go(links.affected(typed));
      else fill(message, "Give a compiler, such as gcc 12.2.0, or paste the agent's description.");
    } catch (error) {
      fill(message, detailOf(error));
    }
  };
  /** @type {HTMLFormElement} */
  const element = h(
    "form",
    { class: "card stack", submit },
    h("div", { class: "setup" }, setupFields(Object.keys(FIELDS), query)),
    h(
      "details",
      { open: Boolean(info) },
      h("summary", {}, "Or paste the agent's description of your machine"),
      h(
        "div",
        { class: "field" },
        h("label", { for: pasted.id }, "Output of ", h("code", {}, "culprit-agent info --json")),
        pasted,
        h(
          "p",
          { class: "quiet small" },
          "It stands for every field but the flags. Nothing is stored.",
        ),
      ),
    ),
    h("div", { class: "row" }, h("button", { id: "check", class: "primary" }, "Check"), message),
  );
  return element;
}

/**
 * @param {Setup} setup
 * @param {(group: string) => Promise<Setup>} load  Gives the setup with a page of that group.
 * @param {import("../components/suite.js").SuiteView["load"]} loadTests
 */
async function verdicts(setup, load, loadTests) {
  const { compiler, assembler, flags, cpu, microarch, gpus, totals, unconfirmed } = setup;
  // Most compilers print the usual target, which says no more than any CPU does.
  const chip = microarch ?? cpu ?? (setup.arch === "x86_64" ? null : setup.arch);
  /** @type {(parts: string[]) => number} */
  const countOf = (parts) => parts.reduce((sum, part) => sum + totals[part], 0);
  const about = [
    compilerLink(compiler),
    assembler ? `assembler ${toolName(assembler)}` : "any assembler",
    flags ? flagList(flags) : "any flags",
    chip ?? "any CPU",
    ...gpus,
  ];
  const figures = GROUPS.map(({ id, parts, outcome, title }) => {
    const count = countOf(parts);
    const content = [h("strong", {}, number(count)), badge(outcome, title.toLowerCase())];
    return h(count ? "a" : "span", { class: "verdict", href: count > 0 && `#${id}` }, content);
  });
  const sections = GROUPS.map(async ({ id, parts, title, note }) => {
    const present = parts.filter((part) => totals[part]);
    if (!present.length) return null;
    const lists = await Promise.all(
      present.map(async (part) => {
        const { items, next } = await load(part);
        const brief = id === "untested" && part !== "suspected";
        const list = brief ? listByReason(items) : verdictList(items, compiler.family);
        return paged(part, { items, next, total: totals[part] }, list);
      }),
    );
    const summary = h("summary", {}, `Show all ${number(countOf(parts))}`);
    const content =
      id === "not-affected"
        ? h("details", { id: "passed", open: startOf(id) !== null }, summary, lists)
        : lists;
    return section({ id, title, note }, content);
  });
  const asked = { compiler: toolName(compiler), flags: flags?.join(" "), cpu: chip };
  const feed = { ...asked, assembler: assembler?.version && toolName(assembler), gpu: gpus[0] };
  const tools = [
    link(links.compare({ ...asked, compiler: null, from: asked.compiler }), "Compare with another"),
    link(links.api("/affected.atom", feed), "Feed for this setup"),
  ];
  const head = { id: "answer", title: ["For ", joined(about)], tools };
  const caution = [doubtNote(unconfirmed, totals.affected), designNote(setup)];
  const suites = suiteSections(setup.suites ?? [], {
    groups: TEST_GROUPS,
    columns: TEST_COLUMNS,
    load: loadTests,
    note: (suite) => [reachNote(suite, compiler), suiteDoubt(suite)],
  });
  // The lists of what is untested or passed are long, and say less than a suite's bugs.
  const drawn = await Promise.all(sections);
  const quieter = drawn.splice(GROUPS.findIndex(({ id }) => id === "untested"));
  return [
    section(head, h("div", { class: "verdicts" }, figures), suiteLines(setup), caution, checkYourself(setup)),
    drawn,
    await suites,
    quieter,
  ];
}

/**
 * The figures above are of the curated cases alone, and must not read as a clean bill.
 * @param {Setup} setup
 */
function suiteLines({ suites = [] }) {
  return suites.map(({ name, title, tests, totals = {} }) => {
    const { bug = 0, undetermined = 0, suspected = 0, excused = 0, permitted = 0, passed = 0 } = totals;
    const ran = bug + undetermined + excused + permitted + passed;
    const found = ran
      ? `${counted(bug, "likely bug")}, and ${counted(undetermined, "failure")} of undetermined cause, in ${number(ran)} of ${counted(tests, "test")}.`
      : "not run with a setup like yours.";
    const nearby = suspected > 0 && ` With other flags or tools, ${counted(suspected, "test")} failed.`;
    return h("p", {}, link(`#suite-${name}`, title), `: ${found}`, nearby);
  });
}

/** @param {import("../lib/types.js").Suite} suite */
function suiteDoubt({ unconfirmed = 0, totals = {} }) {
  const text = `Not confirmed by trusted volunteers: ${number(unconfirmed)} of the ${counted(totals.bug, "likely bug")}.`;
  return unconfirmed > 0 && h("p", { class: "quiet small" }, text);
}

/**
 * The totals would otherwise make one stranger's word look like a settled fact.
 * @param {number} unconfirmed
 * @param {number} affected
 */
function doubtNote(unconfirmed, affected) {
  const text =
    `Not confirmed by trusted volunteers: ${number(unconfirmed)} of the ${number(affected)} ` +
    "affected. Run those yourself before you blame the compiler.";
  return unconfirmed > 0 && h("p", { id: "doubt", class: "quiet" }, text);
}

/** @param {Setup} setup */
function designNote({ cpu, microarch }) {
  const text =
    `Culprit cannot tell the design of “${cpu}”, so it cannot tell what native means there. ` +
    "A model, such as EPYC 7763, or a design, such as Zen 3, gets a sharper answer.";
  return cpu && !microarch && h("p", { id: "design", class: "quiet" }, text);
}

/**
 * The text may come from a link that someone else made.
 * @param {string} text
 */
function shellWord(text) {
  return /^[\w.+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The commands of the families that are not called by their own name. */
const DRIVERS = new Map([
  ["nvhpc", "nvc"],
  ["intel-classic", "icc"],
  ["apple-clang", "clang"],
  ["cray-clang", "cc"],
  ["cray-fortran", "ftn"],
]);

/** @param {Setup} setup */
function checkYourself({ compiler: { family, version }, flags, suites = [] }) {
  const driver = shellWord(DRIVERS.get(family) ?? family);
  // Distributions name these by their version, and modules do not.
  const series = ["gcc", "clang", "flang"].includes(family) && /^\d+/.exec(version ?? "");
  const cc = series ? `"$(command -v ${driver}-${series[0]} || echo ${driver})"` : driver;
  const own = flags ? ` --flags=${shellWord(flags.join(" "))}` : "";
  return [
    h("p", {}, "To find out on your own machine, and send nothing:"),
    command(`culprit-agent check --cc ${cc}${own}`),
    suites.map(({ name, title }) =>
      h("p", { class: "quiet small" }, `For ${title}, import them and add `, h("code", {}, `--suite ${name} --budget 2m`), "."),
    ),
  ];
}

const VERSIONS_SHOWN = 40;

/**
 * Says that nobody has run the version, which a page of untested lines would not.
 * @param {import("../lib/types.js").Tool} compiler
 */
async function unknownVersion(compiler) {
  const family = { compiler: compiler.family };
  const { keys, unlisted } = await commonest("compiler_version", VERSIONS_SHOWN, family);
  const versions = keys.flatMap(([known]) => known || []);
  const rest = unlistedLink(unlisted, links.explore(family));
  const others = versions.map((version) => {
    const href = links.here({ compiler: toolName({ ...compiler, version }) });
    return link(href, version);
  });
  return notice(
    `No result is of exactly ${toolName(compiler)}`,
    others.length > 0 &&
      h("p", {}, "These versions have results: ", joined([...others, rest]), "."),
  );
}

/**
 * Higher for a toolchain with more to tell, and 0 for one of which nothing is known.
 * @param {Setup} setup
 */
function weight({ totals, suites = [] }) {
  const tested = suites.filter((suite) => suite.totals?.untested !== suite.tests).length;
  const others = totals.permitted + totals["not-affected"] + totals["passed-nearby"] + tested;
  return 2 * totals.affected + Math.sign(others);
}

/**
 * The compiler's name, with as much more as tells it from the machine's others.
 * @param {Setup} setup
 * @param {Setup[]} setups
 */
function tabName(setup, setups) {
  /** @type {(setup: Setup) => string[]} */
  const parts = ({ compiler, assembler }) => [
    toolName(compiler),
    compiler.build ?? "",
    assembler ? `assembler ${toolName(assembler)}` : "",
  ];
  const own = parts(setup);
  const twins = setups.map(parts).filter(([name]) => name === own[0]);
  const telling = own.filter((part, i) => part && (!i || twins.some((twin) => twin[i] !== part)));
  return telling.join(", ");
}

/**
 * @param {URLSearchParams} question
 * @param {string?} info
 * @param {URLSearchParams} query  Its `setup` chooses among a machine's toolchains.
 */
async function answer(question, info, query) {
  const machine = info && JSON.parse(info);
  /** @type {(path: string, toolchains: unknown, page: import("../lib/links.js").Query) => Promise<any>} */
  const ask = (path, toolchains, page) => {
    const body = { ...Object.fromEntries(question), info: { ...machine, toolchains } };
    return info ? post(path, body, page) : get(path, question, page);
  };
  // The totals of every toolchain come first, and then the lists of only the chosen one.
  /** @type {{setups: Setup[]}} */
  const { setups } = await ask("/affected", machine?.toolchains, { limit: 1 });
  const worst = setups.reduce((a, b) => (weight(b) > weight(a) ? b : a), setups[0]);
  const chosen = setups[Number(query.get("setup") ?? NaN)] ?? worst;
  if (!chosen) return h("p", {}, "That machine has no compiler. Install one, and paste it again.");
  const options = setups.map((setup, index) => {
    const state = weight(setup) ? `${number(setup.totals.affected)} affected` : "untested";
    const text = [tabName(setup, setups), quiet(` (${state})`)];
    const href = links.only(question, { setup: index }) + location.hash;
    return { text, href, current: setup === chosen };
  });
  const own = [machine?.toolchains[setups.indexOf(chosen)]];
  /** @param {string} group */
  const load = async (group) => (await ask("/affected", own, { group, ...pageQuery(group) })).setups[0];
  return [
    options.length > 1 && choices("Toolchain", options),
    !info && !chosen.version_run && (await unknownVersion(chosen.compiler).catch(failure)),
    await verdicts(chosen, load, (name, page) => ask(`${pathOf("suites", name)}/affected`, own, page)),
  ];
}

/** @param {import("../lib/router.js").Address} address */
export async function render({ query, fragment }) {
  const question = merged(
    Object.fromEntries(Object.keys(FIELDS).map((name) => [name, query.get(name)])),
  );
  const info = fragment.get("info");
  const asked = info || question.has("compiler");
  const content = [
    h(
      "div",
      { class: "stack loose" },
      pageHead({
        title: "Am I affected?",
        lead: "Describe your setup. For each reproducer, Culprit says what volunteers saw with it, or with the nearest.",
        data: { JSON: question.has("compiler") && links.api("/affected", question) },
      }),
      form(query, info),
    ),
    asked && (await answer(question, info, query).catch(failure)),
  ];
  return { title: "Am I affected?", content };
}
