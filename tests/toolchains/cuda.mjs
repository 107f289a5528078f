// Builds every CUDA C variant to a linked program, which needs no GPU.
import { join } from "node:path";
import { catalogueDir, manifests } from "../e2e/support/catalogue.mjs";
import { scratch, start } from "../e2e/support/programs.mjs";

export async function checkCudaBuilds({ path, wanted, tally }) {
  for (const { id, variants } of manifests.values()) {
    for (const variant of variants.filter(({ sources }) => wanted(id) && sources.some((it) => it.endsWith(".cu")))) {
      const sources = variant.sources.filter((name) => /\.(cu|c|cc|cpp)$/.test(name));
      const { status, stderr } = await start(path, [
        ...(variant.required_flags ?? []),
        `-I${catalogueDir}`,
        ...sources.map((name) => join(catalogueDir, id, name)),
        join(catalogueDir, "culprit.c"),
        ...(variant.libraries ?? []).map((name) => `-l${name}`),
        "-o",
        join(scratch(), "program"),
      ]).done;
      if (status === 0) tally.count("CUDA variants built");
      else tally.fault("CUDA variants broken", `${id} ${variant.name} does not build:\n${stderr}`, []);
    }
  }
}
