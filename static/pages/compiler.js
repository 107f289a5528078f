// All that is known against one version of a compiler. "12" or "12.2" takes in all that begin so.

import { dossier } from "../components/dossier.js";
import { choices } from "../components/layout.js";
import { combinations, items } from "../lib/api.js";
import { versionFilter } from "../lib/filters.js";
import { links } from "../lib/links.js";

/** @param {import("../lib/router.js").Address} address */
export async function render({ params: { family, version }, query }) {
  const name = `${family} ${version}`;
  const [versions, reproducers] = await Promise.all([
    combinations("compiler_version", { compiler: family }),
    /** @type {Promise<import("../lib/types.js").ReproducerBrief[]>} */ (items("/reproducers")),
  ]);
  const options = versions.flatMap(({ key: [text] }) => {
    const current = `${text}.`.startsWith(`${version}.`);
    return text ? [{ text, href: links.compiler(family, text), current }] : [];
  });
  // The agents' diagnoses outrank the manifest.
  /** @param {import("../lib/types.js").Finding} finding */
  const isCharged = (finding) => {
    const reproducer = reproducers.find(({ id }) => id === finding.reproducer);
    const { component } = finding.cause === "undetermined" && reproducer ? reproducer : finding;
    return component === "compiler" || finding.class === "compiler-crash";
  };
  return dossier(
    {
      name,
      kind: "Compiler",
      filter: { compiler: family, ...versionFilter("compiler_version", version) },
      isCharged,
      words: {
        charged: "Likely bugs in this compiler",
        none: "No finding lays a failure at this compiler's door. Only what was run is known.",
        others: "The cause of these lies in the program, in another tool, or is not known.",
      },
      columns: "flags",
      neighbours: options.length > 1 && choices("Version", options),
      setup: { compiler: name },
    },
    query,
  );
}
