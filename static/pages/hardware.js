// All that is known against one CPU microarchitecture, or one GPU.

import { dossier } from "../components/dossier.js";
import { choices } from "../components/layout.js";
import { combinations } from "../lib/api.js";
import { links } from "../lib/links.js";

/** By the factor that names the chip. `factors` are those by which a finding can point at it. */
const KINDS = {
  microarch: {
    noun: "CPU",
    field: "cpu",
    href: links.cpu,
    factors: ["arch", "cpu", "cpu_vendor", "microarch", "microcode"],
  },
  gpu: { noun: "GPU", field: "gpu", href: links.gpu, factors: ["gpu", "gpu_arch", "gpu_driver"] },
};

/** @param {import("../lib/router.js").Address} address */
export async function render({ params, query }) {
  const factor = "gpu" in params ? "gpu" : "microarch";
  const { noun, field, href, factors } = KINDS[factor];
  const name = params[factor];
  const options = (await combinations(factor)).flatMap(({ key: [text] }) => {
    return text ? [{ text, href: href(text), current: text === name }] : [];
  });
  return dossier(
    {
      name,
      kind: noun,
      filter: { [factor]: name },
      isCharged: ({ conditions }) => conditions.some((term) => factors.includes(term.factor)),
      words: {
        charged: `Failures that depend on the ${noun}`,
        none: `No finding names this ${noun}. Only what was run is known.`,
        others: `These ran on it, but no finding blames the ${noun}.`,
      },
      columns: "compiler,compiler_version",
      neighbours: options.some(({ current }) => !current) && choices(noun, options),
      setup: { [field]: name },
    },
    query,
  );
}
