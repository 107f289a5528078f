// Makes a link that opens a variant in Compiler Explorer. Nothing is sent until it is followed.
// The format is "clientstate", in docs/API.md of github.com/compiler-explorer/compiler-explorer.

import { links } from "./links.js";

/** @typedef {import("./types.js").Source} Source */

/** @type {Record<string, string>} */
const LANGUAGES = { c: "c", "c++": "c++", fortran: "fortran", cuda: "cuda" };

/**
 * Its ids for compilers, where they follow a rule. For the others, its default compiler opens.
 * @type {Record<string, (major: number, minor: number) => string>}
 */
const COMPILER_IDS = {
  "gcc c": (major, minor) => `cg${major}${minor}`,
  "gcc c++": (major, minor) => `g${major}${minor}`,
  "clang c": (major) => `cclang${major}${major < 17 ? "00" : major === 17 ? "01" : "10"}`,
};

/**
 * An editor there holds one file, so headers and the Fortran module are pasted in.
 * @param {Source} source
 * @param {Source[]} files
 * @param {Set<Source>} [pasted]
 * @returns {string}
 */
function standalone(source, files, pasted = new Set([source])) {
  const module = files.find(({ path }) => path === "culprit.f90");
  if (module && /^\s*use\s+culprit\b/im.test(source.text)) return `${module.text}\n${source.text}`;
  return source.text.replace(/^[ \t]*#\s*include\s+"([^"]+)".*$/gm, (line, name) => {
    const header = files.find(({ path }) => path === name);
    if (!header) return line;
    return pasted.has(header) ? "" : standalone(header, files, pasted.add(header));
  });
}

/**
 * Deflated, so that the address stays short enough to be served, and in base64 for a URL.
 * @param {object} state
 */
async function packed(state) {
  const stream = new Blob([JSON.stringify(state)]).stream();
  const deflated = new Response(stream.pipeThrough(new CompressionStream("deflate")));
  const bytes = new Uint8Array(await deflated.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_");
}

/**
 * @param {import("./types.js").Variant} variant
 * @param {Source[]} harness
 * @param {{family?: string?, version?: string?, flags: string[]}} build
 * @returns {Promise<string?>} null for a language that it does not have
 */
export async function compilerExplorerLink(variant, harness, { family, version, flags }) {
  const [major, minor] = (version ?? "").split(".").map(Number);
  const options = [...(variant.openmp ? ["-fopenmp"] : []), ...variant.required_flags, ...flags];
  const sessions = variant.sources
    .filter(({ language }) => language && language in LANGUAGES)
    .map((source, index) => {
      const id = COMPILER_IDS[`${family} ${source.language}`]?.(major, minor);
      return {
        id: index + 1,
        language: LANGUAGES[source.language ?? ""],
        source: standalone(source, [...variant.sources, ...harness]),
        compilers: [{ id, options: options.join(" ") }],
      };
    });
  return sessions.length ? links.compilerExplorer(await packed({ sessions })) : null;
}
