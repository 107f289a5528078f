// Values as decimal, hex and binary, with the digits that differ marked.
// Bits never pass through a JavaScript number, which has too few.

import { h, joined, quiet } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { badge } from "./outcome.js";

/** @typedef {import("../lib/types.js").CheckValue} CheckValue */

/** @type {Record<string, number>} */
const EXPONENT_BITS = { f32: 8, f64: 11 };

/**
 * @param {string} digits
 * @param {string} others  of the same length
 */
function marked(digits, others) {
  /** @type {{text: string, differs: boolean}[]} */
  const runs = [];
  [...digits].forEach((digit, index) => {
    const differs = digit !== others[index];
    if (runs.at(-1)?.differs === differs) runs[runs.length - 1].text += digit;
    else runs.push({ text: digit, differs });
  });
  return runs.map(({ text, differs }) => (differs ? h("mark", {}, text) : text));
}

/**
 * @param {string} bits
 * @param {string} [others]
 */
export function hex(bits, others = bits) {
  return h("code", { class: "hex" }, marked(bits, others));
}

/**
 * A float's sign, exponent and fraction, or an integer's bytes.
 * @param {string} type
 * @param {string} bits
 * @returns {string[]}
 */
function fieldsOf(type, bits) {
  const digits = BigInt(bits)
    .toString(2)
    .padStart(Number(type.slice(1)), "0");
  const exponent = EXPONENT_BITS[type];
  if (!exponent) return digits.match(/.{8}/g) ?? [];
  return [digits[0], digits.slice(1, 1 + exponent), digits.slice(1 + exponent)];
}

/**
 * "32 ulps away", or "off by 7".
 * @param {string} type
 * @param {string?} distance
 */
export function distanceText(type, distance) {
  if (distance === null) return "not a number";
  const steps = number(BigInt(distance));
  if (!(type in EXPONENT_BITS)) return `off by ${steps}`;
  return `${steps} ${distance === "1" ? "ulp" : "ulps"} away`;
}

/**
 * One check whose value is not the expected one, in full.
 * @param {CheckValue} check
 */
export function checkInFull(check) {
  const { type, want, got } = check;
  const excuse = joined(check.excused_by.map((permit) => h("code", {}, permit)));
  /** @type {(label: string, bits: string, decimal: string?, known: string?) => HTMLElement} */
  const line = (label, bits, decimal, known) => {
    const wanted = fieldsOf(type, want);
    const fields = fieldsOf(type, bits).map((field, i) => h("span", {}, marked(field, wanted[i])));
    return h(
      "div",
      { class: "value" },
      h("span", { class: "quiet" }, label),
      h("span", {}, h("code", {}, decimal), known && quiet(` ${known}`)),
      hex(bits, want),
      h("code", { class: "binary" }, fields),
    );
  };
  return h(
    "li",
    { class: "check stack" },
    h(
      "div",
      { class: "row" },
      h("h3", {}, h("code", {}, check.name)),
      quiet(type),
      check.verdict && badge(check.verdict),
      got && h("strong", {}, distanceText(type, check.distance)),
      check.verdict === "pass" && quiet("within the allowed error"),
      check.verdict === "differs" && excuse.length > 0 && quiet("permitted by ", excuse),
    ),
    h(
      "div",
      { class: "values" },
      line("Expected", want, check.want_decimal, check.want_known),
      got && line("Actual", got, check.got_decimal, check.got_known),
    ),
    !got && h("p", {}, "The program ended without giving this value."),
  );
}

/**
 * The same in two short lines, for a list.
 * @param {CheckValue} check
 */
export function checkInBrief({ name, want, got }) {
  return h(
    "div",
    { class: "brief" },
    [quiet("expected"), h("span", {}, hex(want), " ", quiet(name))],
    [quiet("actual"), got ? hex(got, want) : quiet("not given")],
  );
}
