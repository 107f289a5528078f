// Outcomes, and counts of them.

import { h, link, unseen } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { CAUSES, OUTCOMES, causeName, outcomesIn } from "../lib/words.js";

/** @typedef {import("../lib/types.js").Counts} Counts */

/** @param {string} outcome */
export function sign(outcome) {
  const attributes = { "data-sign": OUTCOMES[outcome]?.sign, "aria-hidden": "true" };
  return h("span", { class: "sign", ...attributes });
}

/**
 * @param {string} outcome
 * @param {string} [text]
 */
export function badge(outcome, text = outcome) {
  const attributes = { "data-outcome": outcome, title: OUTCOMES[outcome]?.meaning };
  return h("span", { class: "outcome", ...attributes }, sign(outcome), text);
}

/**
 * @param {string} cause
 * @param {string?} [component]
 */
export function causeTag(cause, component) {
  return h("span", { class: "tag", title: CAUSES[cause]?.meaning }, causeName(cause, component));
}

/**
 * A stacked bar. It is decoration: put the counts in words beside it.
 * @param {Counts} counts
 */
export function bar(counts) {
  const parts = outcomesIn(counts).map((outcome) => {
    const part = h("span", { "data-outcome": outcome });
    part.style.flexGrow = String(counts[outcome]);
    return part;
  });
  return h("span", { class: "bar", "aria-hidden": "true" }, parts);
}

/**
 * "3 wrong, 12 pass".
 * @param {Counts} counts
 */
export function countsText(counts) {
  const parts = outcomesIn(counts).map((outcome) => `${number(counts[outcome])} ${outcome}`);
  return parts.join(", ") || "untested";
}

/**
 * @param {Counts} counts
 * @param {(outcome: string) => string} [hrefOf]
 */
export function tally(counts, hrefOf) {
  const parts = outcomesIn(counts).map((outcome) => {
    const text = [sign(outcome), ` ${number(counts[outcome])} ${outcome}`];
    const part = hrefOf ? link(hrefOf(outcome), text) : h("span", {}, text);
    part.dataset.outcome = outcome;
    return [part, unseen(" ")];
  });
  return h("span", { class: "tally" }, parts);
}

/**
 * A bar above its counts.
 * @param {Counts} counts
 * @param {(outcome: string) => string} [hrefOf]
 */
export function spread(counts, hrefOf) {
  if (!outcomesIn(counts).length) return badge("untested");
  return h("span", { class: "spread" }, bar(counts), tally(counts, hrefOf));
}

/** @param {string[]} outcomes */
export function legend(outcomes) {
  const items = outcomes.map((outcome) =>
    h(
      "li",
      { "data-outcome": outcome },
      bar({ [outcome]: 1 }),
      sign(outcome),
      h("span", {}, h("strong", {}, outcome), `: ${OUTCOMES[outcome].meaning}`),
    ),
  );
  return h("ul", { class: "legend", "aria-label": "Legend" }, items);
}
