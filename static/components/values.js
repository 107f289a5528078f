// The distinct values that a variant's checks gave, and the hardware that gave each.

import { items } from "../lib/api.js";
import { h, joined, link, quiet } from "../lib/dom.js";
import { counted, groupBy, number } from "../lib/format.js";
import { links, pathOf } from "../lib/links.js";
import { distanceText, hex } from "./bits.js";
import { emulatedTag } from "./environment.js";
import { disclosure, table } from "./layout.js";

/**
 * @typedef {import("../lib/types.js").Check} Check
 * @typedef {import("../lib/types.js").SeenValue} SeenValue
 * @typedef {Check & {values: SeenValue[], distinct: number}} SeenCheck
 */

const VALUES_SHOWN = 6;
const CHECKS_SHOWN = 3;
const CHIPS_SHOWN = 4;
const HEADINGS = ["Value", "Bits", "Compared", "Seen in", "Given by"];

/** @param {SeenValue} value */
function givenBy({ groups }) {
  const chips = groups.map(({ key: [cpu, gpu, virtualization] }) => ({
    name: gpu ?? cpu ?? "",
    href: gpu ? links.gpu(gpu) : links.cpu(cpu ?? ""),
    emulated: virtualization === "emulator",
  }));
  const names = [...groupBy(chips, JSON.stringify).values()].map(([{ name, href, emulated }]) => {
    return h("span", { class: "whole" }, link(href, name), emulated && [" ", emulatedTag()]);
  });
  const rest = names.splice(CHIPS_SHOWN);
  const more = disclosure(`${rest.length} more`, h("p", {}, joined(rest)));
  return [joined(names), rest.length > 0 && more];
}

/**
 * @param {Check} check
 * @param {SeenValue} value
 */
function row({ type, want }, value) {
  const standing = value.got === want ? "expected" : distanceText(type, value.distance);
  return [
    h("code", {}, value.decimal),
    hex(value.got, want),
    joined([standing, value.known && quiet(value.known)]),
    [
      counted(value.total, "run"),
      ", such as ",
      link(links.result(value.example), `#${value.example}`),
    ],
    givenBy(value),
  ];
}

/** @param {SeenCheck} check */
function checkView(check) {
  const { name, values, allowed_error: error } = check;
  const excuse = joined(check.excused_by.map((permit) => h("code", {}, permit)));
  const unlisted = check.distinct - values.length;
  const rows = values.map((value) => row(check, value));
  return h(
    "li",
    { class: "card stack tight seen-values" },
    h("h3", {}, h("code", {}, name), quiet(` ${check.type}`)),
    h(
      "p",
      { class: "quiet small" },
      ["Expected ", h("code", {}, check.want_decimal)],
      error === "0" ? ". " : `, give or take ${number(BigInt(error))} in the last place. `,
      check.derivation && `Derivation: ${check.derivation}`,
      excuse.length > 0 && [" Permits that excuse another value: ", excuse, "."],
    ),
    rows.length
      ? table(`Values of ${name}`, HEADINGS, rows)
      : h("p", {}, "No run has given it yet."),
    unlisted > 0 && h("p", { class: "quiet small" }, `And ${counted(unlisted, "rarer value")}.`),
  );
}

/**
 * The checks that gave something unexpected come first, and the others wait to be asked for.
 * @param {string} reproducer
 * @param {import("../lib/types.js").Variant} variant
 * @param {URLSearchParams} filters
 */
export async function valuesView(reproducer, variant, filters) {
  const query = { reproducer: null, by: "microarch,gpu,virtualization", limit: VALUES_SHOWN };
  /** @type {import("../lib/types.js").CheckValues[]} */
  const seen = await items(`${pathOf("reproducers", reproducer)}/values`, filters, query);
  const checks = variant.checks.map((check) => {
    const { values = [], distinct = 0 } = seen.find((item) => item.check === check.name) ?? {};
    return { ...check, values, distinct };
  });
  const varied = checks.filter(({ values, want }) => values.some(({ got }) => got !== want));
  const shown = varied.length ? varied.slice(0, CHECKS_SHOWN) : checks.slice(0, 1);
  const rest = checks.filter((check) => !shown.includes(check));
  /** @param {SeenCheck[]} some */
  const list = (some) => h("ul", { class: "stack" }, some.map(checkView));
  return [
    list(shown),
    rest.length > 0 && disclosure(counted(rest.length, "more check"), list(rest)),
  ];
}
