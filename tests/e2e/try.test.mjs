// What `try` takes and gives: inputs, references, reports, saved reproducers and scripts.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cpuFeatures } from "./support/catalogue.mjs";
import { agent, agentJson, root, scratch, startAgent, until } from "./support/programs.mjs";

const home = scratch();
const env = { PATH: "/usr/bin:/bin" };
const skip = cpuFeatures.has("fma") ? false : "this CPU lacks x86 FMA";
const tryIn = (cwd, ...args) => agent(["try", "--cc=gcc", ...args], { cwd, home, env });
const fused = [join(root, "tests/fixtures/programs/fused.cpp"), "--input=in.txt", "--arg=0.7", "--flags=-O2 -mfma"];

test("a program that only prints is compared, saved, and found again by `run`", { skip }, async () => {
  const cwd = scratch({ "in.txt": "0.1\n" });
  const { status, stdout } = await tryIn(cwd, ...fused, "--save", "my-case");
  assert.equal(status, 1);
  assert.match(stdout, /it prints "value [01]\.\d+" in place of "value 1"/);
  assert.match(stdout, /Cause: +permitted-optimization\n +Avoid it with: +-ffp-contract=off/);
  const args = ["run", "--cc=gcc", "--no-diagnose", "--reproducers=my-case", "--only=my-case"];
  const { results } = await agentJson([...args, "--flags=-O2", "--flags=-O2 -mfma"], { cwd, home });
  assert.deepEqual(results.map((r) => r.outcome), ["pass", "differs"]);
  assert.equal((await agent(["lint", "my-case"], { cwd })).status, 0);
  assert.match((await tryIn(cwd, ...fused, "--save", "my-case")).stderr, /is there already/);
  assert.equal((await tryIn(cwd, ...fused, "--tolerance=1e-9")).status, 0);
});

test("--markdown gives a whole bug report with no path in it", { skip }, async () => {
  const cwd = scratch({ "in.txt": "0.1\n", "want.txt": "\ufeffvalue   1\r\n\r\n" });
  const { stdout } = await tryIn(cwd, ...fused.slice(0, -1), `--flags=-O2 -mfma -DDATA=${cwd}`, "--arg=in.txt", "--expect=want.txt", "--markdown");
  for (const part of ["fused.cpp -o program", "./program 0.7 in.txt < input.txt", "residue.h:", "| Assembler | gnu", "```diff"]) {
    assert.ok(stdout.includes(part), `${part} is missing from:\n${stdout}`);
  }
  assert.ok(!stdout.includes(cwd) && !stdout.includes(root));
});

test("sources as people save them, with headers and a library elsewhere, just work", async () => {
  const cwd = scratch({
    "my dir/Main File.c": '\ufeff#include <math.h>\r\n#include <zlib.h>\r\n#include "../lib/a.h"\r\n#include <b.h>\r\nint main(int n, char **v) { return sqrt(n * A) != B || !zlibVersion(); }\r\n',
    "lib/a.h": "#define A 9\n",
    "inc/b.h": "#define B 3\n",
  });
  const { status, stdout, stderr } = await tryIn(cwd, "my dir/Main File.c", "--flags=-O2 -I inc -lz");
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^Nothing misbehaves/);
});

test("Fortran files may be named in any order", async () => {
  const cwd = scratch({
    "a.f90": "program p\n  USE Middle, only: n\n  if (n /= 3) stop 1\nend\n",
    "b.f90": "module middle\n  use :: last\n  integer, parameter :: n = m + 1\nend module\n",
    "c.f90": "MODULE LAST ! use middle\n  integer, parameter :: m = 2\nend module\n",
  });
  const { status, stderr } = await tryIn(cwd, "a.f90", "b.f90", "c.f90", "--flags=-O0");
  assert.equal(status, 0, stderr);
});

test("what cannot be diagnosed gets a message that says why", async () => {
  const cwd = scratch({
    "broken.c": "int main(void) { return nothing; }\n",
    "always.c": '#include <stdio.h>\nint main(void) { fputs("too few", stderr); return 1; }\n',
    "unstable.c": '#include <stdio.h>\n#include <sys/random.h>\nint main(void) { long n; getrandom(&n, 8, 0); printf("%ld", n); }\n',
    "wide.c": Buffer.from("\ufeffint main(void) { return 0; }\n", "utf16le"),
    "notes.txt": "text\n",
    "part.o": "\x7fELF\0",
    "opens.c": '#include <stdio.h>\nint main(void) { if (fopen("notes.txt", "r")) return 0; perror("notes.txt"); return 1; }\n',
    "disputed.c": '#include <stdio.h>\nint main(void) { const int k = 1; *(int *)&k = 2; printf("%d", k); }\n',
  });
  for (const [file, status, message] of [
    ["broken.c", 2, /nothing.* undeclared[^]*does not compile/],
    ["always.c", 1, /fails under every compiler[^]*It last said: too few/],
    ["opens.c", 2, /cannot run here.*No such file.*empty folder/],
    ["disputed.c", 0, /But\s+unoptimized,\s+gcc.*\s+prints\s+"2"/],
    ["part.o", 2, /compiled already/],
    ["-O2", 2, /--flags '-O2/],
    ["unstable.c", 2, /prints something else from run to run/],
    ["wide.c", 2, /UTF-16/],
    ["notes.txt", 2, /name a source file/],
    ["missing.c", 2, /cannot read missing\.c/],
  ]) {
    const got = await tryIn(cwd, file, "--flags=-O1");
    assert.equal(got.status, status, file);
    assert.match(got.stdout + got.stderr, message);
  }
});

function project(script) {
  const cwd = scratch({
    "cross.c": "double cross(double a, double b, double c, double d) { return a * b - c * d; }\n",
    "test.c": "double cross(double, double, double, double);\nint main(void) { return cross(0.1, 0.7, 0.7, 0.1) != 0; }\n",
    "check.sh": `#!/bin/sh\necho "$CFLAGS" >>builds\n${script}\n`,
  });
  chmodSync(join(cwd, "check.sh"), 0o755);
  return { cwd, builds: () => readFileSync(join(cwd, "builds"), "utf8").trim().split("\n") };
}

test("--script finds -ffp-contract=off for a whole project in two builds", { skip }, async () => {
  const { cwd, builds } = project("$CC $CFLAGS cross.c test.c $LDFLAGS -o test || exit 125\n./test");
  const { status, stdout } = await tryIn(cwd, "--script=check.sh", "--flags=-O2 -mfma");
  assert.equal(status, 1);
  assert.match(stdout, /Avoid it with: +-ffp-contract=off/);
  assert.deepEqual(builds(), ["-O2 -mfma", "-O2 -mfma -ffp-contract=off"]);
  assert.equal((await tryIn(cwd, "--script=check.sh", "--flags=-O2")).status, 0);
});

test("--script finds a pair of flags, and goes on after an interruption", async () => {
  const { cwd, builds } = project(`if [ "$(wc -l <builds)" -eq 3 ] && [ ! -e go ]; then touch waiting; sleep 600; fi
case "$CFLAGS" in *-fno-ivopts*-fno-tree-pre*) exit 0;; *) exit 1;; esac`);
  const args = ["try", "--cc=gcc", "--script=./check.sh", "--flags=-O2", "--json"];
  const first = startAgent(args, { cwd, home, env });
  await until(() => existsSync(join(cwd, "waiting")), "the third build");
  first.child.kill("SIGINT");
  assert.match((await first.done).stderr, /interrupted; the same command goes on/);
  writeFileSync(join(cwd, "go"), "");
  const report = JSON.parse((await agent(args, { cwd, home, env })).stdout);
  assert.deepEqual(report.diagnoses[0].workarounds, [["-fno-ivopts", "-fno-tree-pre"]]);
  assert.equal(builds().length - new Set(builds()).size, 1, "only the interrupted build is made twice");
});

test("--script names what is wrong with a script", async () => {
  const cwd = scratch({ "crlf.sh": "#!/bin/sh\r\nexit 0\r\n", "plain.sh": "#!/bin/sh\n", "skips.sh": "#!/bin/sh\nexit 125\n", "lacks.sh": "#!/bin/sh\n./no-such-tool\n", "killed.sh": "#!/bin/sh\nkill -9 $$\n" });
  for (const name of ["crlf.sh", "skips.sh", "lacks.sh", "killed.sh"]) chmodSync(join(cwd, name), 0o755);
  for (const [name, message] of [["crlf.sh", /Windows line endings/], ["plain.sh", /chmod \+x/], ["skips.sh", /nothing could be tested/], ["lacks.sh", /no-such-tool[^]*could not be run/], ["killed.sh", /killed from outside/]]) {
    const { status, stderr } = await tryIn(cwd, "--script", name);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});
