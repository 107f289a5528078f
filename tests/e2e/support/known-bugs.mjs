// Gives the known bugs to `try` as a stranger would: only the source, a compiler and the key flags.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { truthRows } from "./catalogue.mjs";
import { agent, root } from "./programs.mjs";

const folder = join(root, "tests/fixtures/known-bugs");

/** Each case.json, with its `id` and the toolchains that its table shows failing at the key flags. */
export const knownBugs = readdirSync(folder, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name: id }) => {
    const bug = JSON.parse(readFileSync(join(folder, id, "case.json"), "utf8"));
    const failing = truthRows.filter(
      (row) => row.reproducer === id && row.outcome !== "pass" && row.flags.endsWith(bug.key_flags),
    );
    return { ...bug, id, failing: [...new Set(failing.map((row) => row.toolchain))] };
  });

const innocent = ["permitted-optimization", "test-too-strict"];

/** The two innocent causes may stand for each other. */
export const sameCause = (a, b) => a === b || (innocent.includes(a) && innocent.includes(b));

/** Returns {diagnosis}, or {skipped} with the reason if this machine cannot run the case. */
export async function diagnoseKnownBug(bug, compiler, options) {
  const sources = bug.sources.map((path) => join(root, path));
  const args = ["try", ...sources, "--cc", compiler, "--flags", bug.key_flags, "--json"];
  const { status, stdout, stderr } = await agent(args, options);
  const skipped = /this CPU lacks \S+/.exec(stderr)?.[0];
  if (status === 2 && skipped) return { skipped };
  assert.equal(status, 1, `${bug.id}: ${stderr}`);
  return { diagnosis: JSON.parse(stdout).diagnoses[0] };
}
