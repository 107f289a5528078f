// Makes private reproducers for tests.
import { agentJson, scratch } from "./programs.mjs";

/** A folder of reproducers. Each entry is an id and {source, ...what its one variant adds}. */
export function privateFolder(entries) {
  const files = {};
  for (const [id, { source, file = "main.c", reproducer, ...variant }] of Object.entries(entries)) {
    files[`${id}/${file}`] = source;
    files[`${id}/manifest.json`] = {
      format: 1,
      id,
      title: id,
      story: ["Made by a test."],
      cause: "undetermined",
      ...reproducer,
      variants: [{ name: "host", sources: [file], ...variant }],
    };
  }
  return scratch(files);
}

/** The arguments that select all of those reproducers and nothing else. */
export const selecting = (entries) => [
  ...["--reproducers", privateFolder(entries)],
  ...Object.keys(entries).flatMap((id) => ["--only", id]),
];

/** Runs them once with gcc, and gives each one's first result by its id. */
export async function resultsOf(entries, args = ["--cc", "gcc", "--flags", "-O1"], options) {
  const report = await agentJson(["run", "--no-diagnose", ...selecting(entries), ...args], options);
  return Object.fromEntries(report.results.reverse().map((result) => [result.reproducer, result]));
}
