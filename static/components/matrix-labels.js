// The headings of a matrix's rows and columns.

import { h, joined, link, quiet } from "../lib/dom.js";
import { compareVersions } from "../lib/format.js";
import { links } from "../lib/links.js";
import { flagList } from "./code.js";
import { emulatedTag } from "./environment.js";

/**
 * @typedef {import("../lib/dom.js").Content} Content
 * @typedef {import("../lib/grid.js").Band} Band
 */

const MEMBERS_SHOWN = 3;
const VALUES_SHOWN = 9;

/** How a factor's value is drawn, where text will not do. @type {Record<string, Function>} */
const DRAWN = {
  flags: flagList,
  flag: flagList,
  opt_level: flagList,
  reproducer: (/** @type {string} */ id) => link(links.reproducer(id), id),
};

/** The word before a value that would not explain itself. @type {Record<string, string>} */
const PREFIXES = { assembler_version: "assembler ", linker_version: "linker " };

/**
 * A band in plain text, for tooltips and screen readers.
 * @param {Band} band
 */
export function bandText({ axis, lines }) {
  const parts = axis.keys[lines[0]].map((value, factor) => {
    const name = axis.factors[factor];
    const beside = factor > 0 && name === "virtualization" && value !== "emulator";
    return value && !beside && (factor > 1 ? (PREFIXES[name] ?? "") : "") + value;
  });
  const first = parts.filter(Boolean).join(" ") || "none";
  return lines.length > 1 ? `${first} and ${lines.length - 1} alike` : first;
}

/**
 * @param {Content[]} items
 * @param {number} shown
 */
function firstOf(items, shown) {
  if (items.length <= shown + 1) return items;
  const summary = h("summary", {}, `${items.length - shown} more`);
  return [items.slice(0, shown), h("details", {}, summary, items.slice(shown))];
}

/**
 * A band of one factor: its values, one to a line.
 * @param {Band} band
 */
function membersLabel({ axis, values }) {
  const draw = DRAWN[axis.factors[0]] ?? String;
  const members = values[0]
    .toSorted((a, b) => (axis.factors[0] === "flags" ? (a ?? "").length - (b ?? "").length : 0))
    .map((value) => h("div", {}, value === null ? quiet("none") : draw(value)));
  return firstOf(members, MEMBERS_SHOWN);
}

/**
 * The values that a band has of one factor. Ordered ones are all named, since a range would
 * claim the versions between.
 * @param {Band} band
 * @param {number} factor
 * @returns {Content}
 */
function valuesLabel({ axis, values }, factor) {
  const name = axis.factors[factor];
  const own = /** @type {string[]} */ (values[factor].filter((value) => value !== null));
  if (name === "virtualization" && factor) {
    return own.includes("emulator") && emulatedTag(own.length > 1);
  }
  // A compiler that assembles by itself would give its version twice.
  if (!own.length || (name in PREFIXES && String(own) === String(values[1]) && factor > 1)) {
    return null;
  }
  const drawn = own.toSorted(compareVersions).map((value, index) => {
    const comma = index < own.length - 1 && ",";
    return [h("span", { class: "whole" }, (DRAWN[name] ?? String)(value), comma), comma && " "];
  });
  return [PREFIXES[name], firstOf(drawn, VALUES_SHOWN)];
}

/**
 * A heading that stands on end has room for its first key alone.
 * @param {Band} band
 */
export function uprightLabel(band) {
  const words = bandText(band)
    .split(" ")
    .map((word) => h("span", { class: "whole" }, word));
  return h("span", { title: band.names.join("\n") }, joined(words, " "));
}

/**
 * @param {Band} band
 * @returns {Content}
 */
export function bandLabel(band) {
  const { factors } = band.axis;
  if (factors.length === 1) return membersLabel(band);
  const parts = factors.map((_, factor) => valuesLabel(band, factor));
  const leading = factors[1] === `${factors[0]}_version` ? 2 : 1;
  const [main, rest] = [joined(parts.slice(0, leading), " "), joined(parts.slice(leading), " · ")];
  return [
    h("div", { class: "main" }, main.length ? main : quiet("none")),
    rest.length > 0 && h("div", { class: "quiet" }, rest),
  ];
}
