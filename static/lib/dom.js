// The one place that makes elements. Strings always become text, so nobody's text is markup.

/**
 * Anything that can be put in an element. Lists are flattened, and the empty values are left out.
 * @typedef {Node | string | number | false | null | undefined | readonly unknown[]} Content
 * @typedef {string | number | boolean | null | undefined | ((event: any) => void)} Attribute
 */

/**
 * Makes an element. A function among the attributes listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} [attributes]
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (isGiven(value)) element.setAttribute(name, String(value));
  }
  fill(element, content);
  return element;
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
  element.replaceChildren();
  for (const item of /** @type {unknown[]} */ (content).flat(Infinity)) {
    if (isGiven(item)) element.append(item instanceof Node ? item : String(item));
  }
}

/** @param {unknown} value */
function isGiven(value) {
  return value !== false && value !== null && value !== undefined;
}

/**
 * Puts a separator between the items that are given.
 * @param {Content[]} items
 * @param {string} [separator]
 * @returns {Content[]}
 */
export function joined(items, separator = ", ") {
  return items.filter(Boolean).flatMap((item, index) => (index ? [separator, item] : [item]));
}

/**
 * @param {string} href
 * @param {Content[]} content
 */
export function link(href, ...content) {
  return h("a", { href }, content);
}

/**
 * Text that is quieter than what surrounds it.
 * @param {Content[]} content
 */
export function quiet(...content) {
  return h("span", { class: "quiet" }, content);
}

/**
 * Text for screen readers alone.
 * @param {string} text
 */
export function unseen(text) {
  return h("span", { class: "unseen" }, text);
}

/**
 * Tells a screen reader of a change that took no focus.
 * @param {string} text
 */
export function announce(text) {
  document.getElementById("announcer")?.replaceChildren(text);
}
