// `try --reduce`: its test, with a stand-in that offers chosen candidates, and then with C-Vise itself.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agent, agentJson, root, scratch, startAgent, until } from "./support/programs.mjs";
import { withoutDebianGcc } from "./support/verdicts.mjs";

const skip = withoutDebianGcc;
const needs = (tool) => skip || (spawnSync(tool, ["--version"]).status === 0 ? false : `needs ${tool}`);
const read = (...parts) => readFileSync(join(...parts), "utf8");
const cache = scratch();

// GCC 12.2 vectorizes its loop wrongly at -O3.
const bug = read(root, "tests/fixtures/diagnosis/outside/comment/comment.c");
const ballast = Array.from({ length: 12 }, (_, i) => `int ballast${i}(int x) { return x * ${i}; }\n`).join("");
const withStatement = (statement) => bug.replace("  step(p", `  ${statement}\n  step(p`);

/** Options for a machine whose cvise offers those texts as a.c, once, and notes each exit status in `answers`. */
function offering(...texts) {
  const tools = scratch({
    ...Object.fromEntries(texts.map((text, i) => [`offer${i}`, text])),
    cvise: `#!/bin/sh
for offer in "\${0%/*}"/offer*; do
  [ -e "$offer" ] && [ -e a.c ] || break
  folder=$(mktemp -d) && mv "$offer" "$folder/a.c" && (cd "$folder" && ../culprit.sh)
  echo $? >> "\${0%/*}/answers"
done
echo Reduced test-cases\n`,
  });
  chmodSync(join(tools, "cvise"), 0o755);
  const options = { home: scratch(), cwd: scratch({ "a.c": ballast + bug }), env: { PATH: `${tools}:/usr/bin:/bin`, XDG_CACHE_HOME: cache } };
  return { options, tools, answers: () => read(tools, "answers").trim().split("\n").map(Number) };
}

const command = ["try", "a.c", "--cc=gcc", "--flags=-O3", "--reduce"];

test("only a sound program with the same failure is kept, and it can be saved and reported", { skip: needs("valgrind") }, async () => {
  const { options, answers } = offering(
    bug.replace("got != want", "0"),
    bug.replace("got != want", "1"),
    bug.replace("#include <stdio.h>", ""),
    withStatement("n += 2147483647; n = 64;"),
    withStatement("/* the sound one */ n = 64; n = 64; n = 64; n = 64; n = 64; n = 64; n = 64; n = 64; n = 64;"),
    // Only valgrind sees this, so it gets past the quick test.
    withStatement("int *volatile q = __builtin_malloc(4); if (*q) n = 64;"),
  );
  const { reduction, diagnoses } = await agentJson([...command, "--save=small-case"], options);
  assert.deepEqual(answers(), [1, 1, 1, 1, 0, 0]);
  assert.deepEqual([reduction.files, reduction.lines_before, reduction.lines, reduction.finished], [["a.c"], 26, 15, true]);
  assert.match(read(reduction.folder, "a.c"), /the sound one/);
  assert.deepEqual([diagnoses[0].cause, diagnoses[0].workarounds[0]], ["toolchain-bug", ["-fno-tree-loop-vectorize"]]);
  assert.equal(read(options.cwd, "a.c"), ballast + bug);
  assert.doesNotMatch(read(options.cwd, "small-case/a.c"), /ballast/);
  assert.equal((await agent(["lint", "small-case"], options)).status, 0);

  const { status, stdout, stderr } = await agent([...command, "--markdown"], options);
  assert.equal(status, 1);
  assert.match(stderr, /An earlier reduction got to 15 lines/);
  assert.match(stdout, /the sound one/);
  assert.doesNotMatch(stdout, /ballast|reductions/);

  writeFileSync(join(reduction.folder, "culprit.json"), '{"format": 99}');
  assert.match((await agent(command, options)).stderr, /--fresh drops it/);
});

test("a faulty program keeps its own fault, and gets no other", { skip }, async () => {
  const program = (statement) => `#include <stdio.h>
__attribute__((noinline)) int keeps(int x) { int twice = x * 2; return twice / 2 == x; }
int main(void) { volatile int n = 2147483647; ${statement} printf("%d\\n", keeps(n)); }\n`;
  const { options, answers } = offering(program("volatile int s = 40; s = 1 << s;"), program(""));
  writeFileSync(join(options.cwd, "a.c"), ballast + program(""));
  const { reduction, diagnoses } = await agentJson(command, options);
  assert.deepEqual([answers(), reduction.lines, diagnoses[0].cause], [[1, 0], 3, "nonportable-code"]);
});

test("what cannot be reduced gets a message that says why", { skip }, async () => {
  const { options, tools } = offering();
  const failure = async (args, more) => {
    const { status, stderr } = await agent(args, { ...options, ...more });
    assert.equal(status, 2, stderr);
    return stderr;
  };
  assert.match(await failure(command, { env: { PATH: scratch() } }), /needs C-Vise.*apt install cvise/);
  assert.match(await failure([...command, "--budget=soon"]), /budget/);
  assert.match(await failure(["try", "--script=a.sh", "--reduce"]), /takes a program's files/);
  writeFileSync(join(tools, "cvise"), "#!/bin/sh\necho No module named pebble >&2; exit 1\n");
  assert.match(await failure(command), /C-Vise failed: No module named pebble/);
  const passing = await agent(["try", "a.c", "--cc=gcc", "--flags=-O1", "--reduce"], options);
  assert.deepEqual([passing.status, /Nothing was reduced/.test(passing.stderr)], [0, true]);
});

const fortran = read(root, "tests/fixtures/diagnosis/outside/gfortran-cmplx-rounding/zcheck.f90");
const fortranBallast = "subroutine ballast(x)\n  real :: x\n  if (x > 0) then\n    x = 1\n  end if\nend subroutine\n";

// The wrong value reaches the output only through the ballast, so it takes a probe to cut that.
const throughBallast = `#include <stdio.h>
struct cell { unsigned char level; } __attribute__((aligned(4)));
static struct cell chain[65];
__attribute__((noinline)) void step(struct cell *to, const struct cell *from, int n) { while (n--) (to++)->level = (from++)->level + 3; }
int ballast(int x) {\n${"  x++;\n".repeat(50)}  return x;\n}
int main(void) {
  struct cell *volatile cells = chain;
  volatile int count = 64, last;
  step(cells + 1, cells, count);
  last = chain[64].level;
  printf("%d\\n", ballast(last));
}\n`;

for (const [name, text, flags] of [["a.c", throughBallast, "-O3"], ["a.f90", fortranBallast + fortran, "-O2"]]) {
  test(`C-Vise cuts ${name} down, and the next command goes on after Ctrl-C`, { skip: needs("cvise") }, async () => {
    const options = { home: scratch(), cwd: scratch({ [name]: text }), env: { PATH: "/usr/bin:/bin", XDG_CACHE_HOME: cache } };
    const args = ["try", name, "--cc=gcc", `--flags=${flags}`, "--reduce"];
    const first = startAgent(args, options);
    const folder = join(options.home, ".local/state/culprit/reductions");
    await until(() => {
      assert.equal(first.child.exitCode, null, first.output.stderr);
      const latest = existsSync(folder) && join(folder, readdirSync(folder)[0] ?? "", "culprit.latest", name);
      // The file is empty for a moment whenever it is written.
      const kept = latest && existsSync(latest) && read(latest);
      return kept && !/ballast/.test(kept);
    }, "the ballast to go", 600_000);
    first.child.kill("SIGINT");
    const { status, stderr } = await first.done;
    assert.deepEqual([status, /interrupted/.test(stderr)], [2, true]);

    const { stdout } = await agent([...args, "--budget=1s"], options);
    assert.match(stdout.replaceAll("\n", " "), new RegExp(`Reduced from \\d+ lines.*The budget is spent.*==> ${name} <==`));
    assert.doesNotMatch(stdout.split("==>")[1], /ballast/);
  });
}
