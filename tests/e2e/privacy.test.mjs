// No name or path leaves the machine, and docs/volunteering.md lists all that does.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agent, root, scratch } from "./support/programs.mjs";
import { agentOnHost, cannotNameHost, mockServer } from "./support/uploads.mjs";

const [user, host, folder] = ["quillfeather", "marzipan7", "Snorkel Grant"];
const secrets = /quillfeather|marzipan|snorkel|grant\b|culprit-test-/i;
const page = readFileSync(join(root, "docs/volunteering.md"), "utf8");

/** A gcc under the user's home, whose version and errors name the user, the host and the folder. */
function talkativeSetUp() {
  const gcc = execFileSync("sh", ["-c", "command -v gcc"], { encoding: "utf8" }).trim();
  const base = scratch({
    [`${user}/${folder}/bin/gcc`]: `#!/bin/bash
set -o pipefail
case " $* " in
*" -DBREAK "*qr.c*) echo "$0: error: no licence for ${user} on ${host} in $PWD" >&2; exit 1 ;;
*" --version "*) ${gcc} "$@" | sed '1s/(/(built by ${user} on ${host}, ${user}@${host} in \\/srv\\/snorkel, /' ;;
*) exec ${gcc} "$@" ;;
esac
`,
  });
  const home = join(base, user);
  const cwd = join(home, folder);
  chmodSync(join(cwd, "bin/gcc"), 0o755);
  mkdirSync(join(cwd, "tmp"));
  return { home, cwd, env: { USER: user, HOSTNAME: host, TMPDIR: join(cwd, "tmp") } };
}

function keysOf(value, keys = new Set()) {
  if (typeof value !== "object" || value === null) return keys;
  for (const [key, member] of Object.entries(value)) {
    if (!Array.isArray(value)) keys.add(key);
    keysOf(member, keys);
  }
  return keys;
}

function assertListed(keys) {
  const table = page.split("## Every field sent")[1].split("\n## ")[0];
  const listed = [...table.matchAll(/^\|([^|]*\|[^|]*)\|/gm)].flatMap((row) => row[1].match(/`[^`]+`/g) ?? []);
  const names = new Set(listed.flatMap((name) => name.slice(1, -1).split(".")));
  assert.deepEqual([...keys].filter((key) => !names.has(key)), [], "fields that docs/volunteering.md lacks");
}

test("distinctive user, host and folder names are in no report", async (t) => {
  const { url, requests, stored } = await mockServer(t);
  const options = talkativeSetUp();
  const run = (args) => (cannotNameHost ? agent(args, options) : agentOnHost(host, args, { ...options, env: { ...options.env, HOSTNAME: "" } }));
  const compiler = ["--cc", join(options.cwd, "bin/gcc")];

  const ran = await run([
    "run", ...compiler, "--only", "qr-rank-fma", "--server", url, "--yes", "--json", "--out", "report.json",
    "--flags", `-O2 -DBREAK -DWHO=${user} -I${options.home}/snorkel`,
    "--flags", `-O1 -ffast-math -mfpmath=387 -g -Isnorkel -frandom-seed=${host}`,
    "--flags", `-O2 -fno-such-flag=${options.home}/snorkel`,
  ]);
  assert.equal(ran.status, 0, ran.stderr);
  const outputs = {
    printed: ran.stdout,
    written: readFileSync(join(options.cwd, "report.json"), "utf8"),
    sent: JSON.stringify(requests),
    info: (await run(["info", ...compiler])).stdout,
    infoJson: (await run(["info", ...compiler, "--json"])).stdout,
  };
  for (const [name, text] of Object.entries(outputs)) {
    assert.doesNotMatch(text, secrets, name);
    assert.match(text, /built by <user> on <host>/, name);
  }
  assert.match(outputs.sent, /<path>\/gcc: error: no licence for <user> on <host> in <path>/);
  assert.match(outputs.sent, /-frandom-seed=<host>/);
  assertListed(keysOf(stored));
});

// Decoding names every field, also those that a run on this machine does not produce.
test("the volunteer's page lists every field of the protocol", () => {
  const source = ["report", "environment", "result", "diagnosis"]
    .map((name) => readFileSync(join(root, "common/protocol", `${name}.c`), "utf8"))
    .join("");
  const keys = new Set([...source.matchAll(/(?:field_get|field_optional|description)\(&?\w+,\s*"(\w+)"|\{"(\w+)", offsetof/g)]
    .map((match) => match[1] ?? match[2]));

  assert.ok(keys.has("assembly_diff") && keys.has("host_compiler"));
  assertListed(keys);
});
