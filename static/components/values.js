// The distinct values that a variant's checks gave, and the hardware that gave each.

import { items } from "../lib/api.js";
import { h, joined, link, quiet } from "../lib/dom.js";
import { counted, distinct, groupBy, number } from "../lib/format.js";
import { links, pathOf } from "../lib/links.js";
import { distanceText, hex } from "./bits.js";
import { emulatedTag } from "./environment.js";
import { disclosure, table } from "./layout.js";

/**
 * @typedef {import("../lib/types.js").CheckValues} CheckValues
 * @typedef {import("../lib/types.js").SeenValue} SeenValue
 */

const VALUES_SHOWN = 6;
const CHIPS_SHOWN = 6;

/** @param {SeenValue} value */
function givenBy({ groups }) {
  const chips = groupBy(groups, ({ key: [cpu, gpu, kind] }) =>
    [gpu ?? cpu, kind === "emulator"].join(),
  );
  const names = [...chips.values()].map(
    ([
      {
        key: [cpu, gpu, kind],
      },
    ]) => [
      link(gpu ? links.gpu(gpu) : links.cpu(cpu ?? ""), gpu ?? cpu),
      kind === "emulator" && [" ", emulatedTag()],
    ],
  );
  const rest = names.splice(CHIPS_SHOWN);
  return [
    joined(names),
    rest.length > 0 && disclosure(`${rest.length} more`, h("p", {}, joined(rest))),
  ];
}

/**
 * @param {CheckValues} check
 * @param {SeenValue} value
 */
function row({ type, want }, value) {
  const standing = value.got === want ? "expected" : distanceText(type, value.distance);
  return [
    h("code", {}, value.decimal),
    hex(value.got, want),
    joined([standing, value.known && quiet(value.known)]),
    link(links.result(value.example), counted(value.total, "run")),
    givenBy(value),
  ];
}

/**
 * @param {import("../lib/types.js").Check[]} alike  checks that gave the same values
 * @param {CheckValues | undefined} seen
 */
function checkView(alike, seen) {
  const [check] = alike;
  const excuse = joined(
    check.excused_by.map((permit) => h("code", {}, permit)),
    " or ",
  );
  const unlisted = seen ? seen.distinct - seen.values.length : 0;
  const headings = ["Value", "Bits", "Against the expected", "Example from", "Given by"];
  return h(
    "li",
    { class: "stack tight seen-values" },
    h("h3", {}, joined(alike.map(({ name }) => h("code", {}, name))), quiet(` ${check.type}`)),
    h(
      "p",
      { class: "quiet small" },
      ["Expected ", h("code", {}, check.want_decimal)],
      check.allowed_error === "0"
        ? ". "
        : `, give or take ${number(BigInt(check.allowed_error))}. `,
      distinct(alike.map(({ derivation }) => derivation)).at(-1),
      excuse.length > 0 && [" Another value is permitted under ", excuse, "."],
    ),
    (seen?.values.length &&
      table(
        `Values of ${check.name}`,
        headings,
        seen.values.map((v) => row(seen, v)),
      )) ||
      null,
    unlisted > 0 && h("p", { class: "quiet small" }, `And ${counted(unlisted, "rarer value")}.`),
  );
}

/**
 * @param {string} reproducer
 * @param {import("../lib/types.js").Variant} variant
 * @param {URLSearchParams} filters
 */
export async function valuesView(reproducer, variant, filters) {
  const query = { reproducer: null, by: "microarch,gpu,virtualization", limit: VALUES_SHOWN };
  /** @type {CheckValues[]} */
  const seen = await items(`${pathOf("reproducers", reproducer)}/values`, filters, query);
  /** @param {string} name */
  const seenOf = (name) => seen.find(({ check }) => check === name);
  // An exit status that was always 0 says nothing beside real checks.
  const telling = variant.checks.filter(({ name, want }) => {
    const varied = seenOf(name)?.values.some(({ got }) => got !== want);
    return name !== "exit" || varied || variant.checks.length === 1;
  });
  const groups = groupBy(
    telling,
    ({ name, type, want, excused_by: permits, allowed_error: error }) =>
      JSON.stringify([
        type,
        want,
        permits,
        error,
        seenOf(name)?.values.map((v) => [v.got, v.total]),
      ]),
  );
  const views = [...groups.values()].map((alike) => checkView(alike, seenOf(alike[0].name)));
  return h("ul", { class: "stack loose" }, views);
}
