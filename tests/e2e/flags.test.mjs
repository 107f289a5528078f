// A flag line as long as a real build's, all the way from the agent to the server's answers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, agentJson, scratch, startServer } from "./support/programs.mjs";

const many = (count, flag) => Array.from({ length: count }, (_, i) => flag(i));
const flags = [
  "-g",
  "-O1",
  ...many(70, (i) => `-isystem /opt/spack/linux-x86_64/package-${i}-abcdefghijklmnop/include`),
  ...many(70, (i) => `-D HAVE_FEATURE_${i}=1`),
  ...many(50, (i) => `-Wno-${["unused", "shadow", "format", "switch", "comment"][i % 5]}`),
  `-fdebug-prefix-map=/conda/${"placehold_".repeat(25)}=/usr/local/src/conda-prefix`,
  "--param max-unroll-times=2",
  "-MD",
  "-MT a.o",
  "-fPIC",
  "-pipe",
  "-O2",
  "-ffast-math",
];
const line = flags.join(" ");
const only = ["--cc=gcc", "--only=fastmath-kahan", `--flags=${line}`];

test("a line of 200 flags is run, diagnosed, stored and asked about", async () => {
  assert.equal(flags.length, 200);
  const server = await startServer();
  const { status, stderr } = await agent(["run", ...only, "--server", server.url, "--yes"]);
  assert.notEqual(status, 2, stderr);

  const results = await server.all("/results?language=c&opt_level=-O2");
  assert.equal(results.length, 1);
  const stored = await server.get(`/results/${results[0].id}`);
  assert.equal(stored.outcome, "differs");
  assert.equal(stored.flags.length, line.split(" ").length);
  assert.ok(stored.diagnosis.workarounds.length > 0);
  assert.ok(!stored.diagnosis.minimal_flags.some((word) => /^-(W|M|g)|^--param/.test(word)), stored.diagnosis.minimal_flags.join(" "));

  const { family, version } = stored.toolchain.compiler;
  const question = { compiler: `${family} ${version}`, flags: stored.flags.join(" ") };
  const { setups } = await server.get(`/affected?${new URLSearchParams(question)}`);
  assert.ok(setups[0].items.some((item) => item.reproducer === "fastmath-kahan" && item.verdict === "affected"));
  const asTyped = await server.get(`/affected?${new URLSearchParams({ ...question, flags: line })}`);
  assert.deepEqual(asTyped.setups[0].flags, line.split(" "));
  await server.stop();
});

test("`check` and `try` take it too", async () => {
  assert.match((await agent(["check", ...only])).stdout, /fastmath-kahan/);

  const source = `#include <stdio.h>
volatile double one = 1, big = 1e30;
int main(void) { double a = one, b = big; printf("%g\\n", (a + b) - b); }
`;
  const { diagnoses } = await agentJson(["try", "a.c", "--cc=gcc", `--flags=${line}`], { cwd: scratch({ "a.c": source }) });
  assert.equal(diagnoses[0].cause, "permitted-optimization");
});

test("a mistyped level is refused by name, before a compiler takes it for a file", async () => {
  for (const [command, word] of [["check", "-o2"], ["run", "-02"], ["check", "O2"], ["run", "-O2,"]]) {
    const { status, stderr } = await agent([command, "--cc=gcc", "--only=fastmath-kahan", `--flags=-g ${word}`]);
    assert.equal(status, 2, stderr);
    assert.ok(stderr.includes(`--flags: '${word}' `), stderr);
  }
});
