// What `try` takes and gives: inputs, references, reports, saved reproducers and scripts.
import assert from "node:assert/strict";
import { appendFileSync, chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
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
  assert.match(stdout, /Cause: +permitted-optimization.*\n +Avoid it with: +-ffp-contract=off/);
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

const readsData = `#include <stdio.h>
int main(int n, char **v) {
  double a, b;
  FILE *fixed = fopen("a.dat", "r+"), *named = fopen(v[n - 1], "r");
  if (!fixed || !named || fscanf(fixed, "%lf", &a) != 1 || fscanf(named, "%lf", &b) != 1) return 2;
  fputs("spoilt", freopen("a.dat", "w", fixed));
  return a + b - a != 0;
}
`;

test("--data gives each run its own copy of a file, and goes into reports and reproducers", async () => {
  const cwd = scratch({ "sum.c": readsData, "in/a.dat": "1e30\n", "b.dat": "1\n", "a.dat": "", "raw.bin": "\0\x01", "program": "", "manifest.json": "" });
  const args = ["sum.c", "--data=in/a.dat", "--data=b.dat", "--arg=b.dat", "--flags=-O2 -ffast-math"];
  const { status, stdout, stderr } = await tryIn(cwd, ...args, "--save=my-case");
  assert.equal(status, 1, stderr);
  assert.match(stdout, /Cause: +permitted-optimization/);
  assert.equal(readFileSync(join(cwd, "in/a.dat"), "utf8"), "1e30\n");
  const run = ["run", "--cc=gcc", "--no-diagnose", "--reproducers=my-case/manifest.json", "--only=my-case"];
  const { results } = await agentJson([...run, "--flags=-O2", "--flags=-O2 -ffast-math"], { cwd, home });
  assert.deepEqual(results.map((r) => r.outcome), ["pass", "differs"]);
  const linted = await agent(["lint", "manifest.json"], { cwd: join(cwd, "my-case") });
  assert.match(linted.stdout, /^0 errors, 0 warnings$/m);

  const manifest = JSON.parse(readFileSync(join(cwd, "my-case/manifest.json")));
  manifest.variants[0].data = ["a.dat"];
  writeFileSync(join(cwd, "my-case/manifest.json"), JSON.stringify(manifest));
  assert.match((await agent(["lint", "my-case/manifest.json"], { cwd })).stdout, /^my-case\/manifest.json: warning: .*can open "b.dat" only if/);

  delete manifest.variants[0].data;
  writeFileSync(join(cwd, "my-case/manifest.json"), JSON.stringify(manifest));
  appendFileSync(join(cwd, "my-case/sum.c"), Buffer.from("/* caf\xe9 */\n", "latin1"));
  const warnings = (await agent(["lint", "my-case"], { cwd })).stdout;
  assert.match(warnings, /can open "a.dat" only if/);
  assert.match(warnings, /"sum.c" must be saved as UTF-8/);
  const starved = await agentJson([...run.filter((word) => word !== "--no-diagnose"), "--flags=-O0"], { cwd, home });
  assert.equal(starved.diagnoses[0].cause, "undetermined", starved.diagnoses[0].summary);

  const report = await tryIn(cwd, ...args, "--data=raw.bin", "--markdown");
  assert.match(report.stdout, /a\.dat:\n\n```\n1e30\n[^]*raw\.bin \(2 bytes\) cannot be quoted/);
  assert.match((await tryIn(cwd, ...args, "--data=manifest.json", "--save=other")).stderr, /needs the name manifest\.json for another file/);
  for (const name of ["a.dat", "program"]) assert.match((await tryIn(cwd, ...args, "--data", name)).stderr, /already has a file called/);
});

test("sources as people save them, with headers and a library elsewhere, just work", async () => {
  const cwd = scratch({
    "my dir/Main File.c": '\ufeff#include <math.h>\r\n#include <zlib.h>\r\n#include "../lib/a.h"\r\n#include <b.h>\r\nint main(int n, char **v) { return sqrt(n * A) != B || !zlibVersion(); }\r\n',
    "lib/a.h": "#define A 9\n",
    "inc/b.h": "#define B 3\n",
  });
  const { status, stdout, stderr } = await tryIn(cwd, "my dir/Main File.c", "--flags=-O2 -I inc -lz");
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^The exit status is 0 in 1 build/);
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

test("a space within a flag gets a message that says what to do", async () => {
  const cwd = scratch({ "main.c": "int main(void) { return 0; }\n" });
  for (const [flags, message] of [
    ["-O2 -I'my lib'", /cuts lib' from -I'my; name that folder with --include/],
    ["-L my\\ lib -O2", /--library-path/],
    ['-DNAME="a b"', /define that macro in a header/],
  ]) {
    const { status, stderr } = await tryIn(cwd, "main.c", `--flags=${flags}`);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

const printsMuch = `#include <stdio.h>
int main(void) { static char line[1 << 16]; for (int i = 0; i < MEGABYTES * 16; i++) printf("%0*d\\n", (int)sizeof line - 1, i); return BUILD < 0; }
`;

test("large outputs are compared within the memory of a few, and the limit is stated", async () => {
  const cwd = scratch({ "much.c": printsMuch });
  const flags = Array.from({ length: 12 }, (_, i) => `--flags=-DMEGABYTES=15 -DBUILD=${i} -falign-functions=${2 ** i}`);
  async function peakMb(args) {
    const { child, done } = startAgent(["try", "--cc=gcc", "--jobs=4", "much.c", ...args], { cwd, home, env });
    let peak = 0;
    while (child.exitCode === null) {
      peak = (await readFile(`/proc/${child.pid}/status`, "utf8").catch(() => "")).match(/VmHWM:\s*(\d+)/)?.[1] ?? peak;
      await setTimeout(10);
    }
    assert.match((await done).stdout, /^(Nothing misbehaves\. In|The exit status is 0 in) 12 builds/);
    return peak / 1024;
  }
  const [silent, loud] = [await peakMb(flags.map((flag) => flag.replace("=15", "=0"))), await peakMb(flags)];
  assert.ok(loud - silent < 3 * 15, `${silent} MB without output, ${loud} MB with it`);

  assert.equal((await tryIn(cwd, "much.c", "--flags=-DMEGABYTES=16 -DBUILD=0")).status, 0);
  const { status, stderr } = await tryIn(cwd, "much.c", "--flags=-DMEGABYTES=17 -DBUILD=0");
  assert.equal(status, 2);
  assert.match(stderr, /prints more than 16 MiB/);
  assert.doesNotMatch(stderr, /from run to run/);
});

test("a build that the machine kept from running exits 2, and one that does not apply does not", async () => {
  const cwd = scratch({ "a.c": "#include <signal.h>\nint main(void) { return KILLED ? raise(SIGKILL) : STATUS; }\n" });
  const sound = ["a.c", "--flags=-DKILLED=0 -DSTATUS=0"];
  const killed = await tryIn(cwd, ...sound, "--flags=-DKILLED=1 -DSTATUS=0");
  assert.equal(killed.status, 2);
  assert.match(killed.stderr, /trouble with this machine.*from outside/);
  assert.doesNotMatch(killed.stdout, /Nothing misbehaves/);
  assert.equal((await tryIn(cwd, ...sound, "--flags=-DKILLED=0 -DSTATUS=125", "--flags=-fno-such-flag")).status, 0);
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

test("--script finds -ffp-contract=off for a whole project in six builds, and then the file", { skip }, async () => {
  const { cwd, builds } = project("$CC $CFLAGS cross.c test.c $LDFLAGS -o test || exit 125\n./test");
  const { status, stdout } = await tryIn(cwd, "--script=check.sh", "--flags=-O2 -mfma");
  assert.equal(status, 1);
  assert.match(stdout, /Avoid it with: +-ffp-contract=off/);
  const [given, cured] = ["-O2 -mfma", "-O2 -mfma -ffp-contract=off"];
  assert.deepEqual(builds().slice(0, 6), [given, given, cured, given, cured, cured]);
  assert.match(stdout, /Where: +cross\.c/);
  const before = builds().length;
  assert.match((await tryIn(cwd, "--script=check.sh", "--flags=-O2 -mfma", "--repeats=1")).stdout, /-ffp-contract=off/);
  assert.deepEqual(builds().slice(before, before + 3), [given, cured, given]);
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
  assert.equal(builds().length - new Set(builds()).size, 4 + 1, "beside the repeats, only the interrupted build is made twice");
});

test("--script names no workaround for a flaky suite", async () => {
  for (const [passingBuilds, outcome, total, sign] of [
    ["2", "flaky", 2, /failed, and then did not/],
    ["3|4|5|6", "flaky", 4, /failed, and then did not/],
    ["3", "wrong", 5, /added it passed, and then did not/],
    ["3|5", "wrong", 6, /added it passed, and then did not/],
  ]) {
    const { cwd, builds } = project(`case $(wc -l <builds) in ${passingBuilds}) exit 0;; *) exit 1;; esac`);
    const { status, stdout } = await tryIn(cwd, "--script=check.sh", "--flags=-O2", "--json");
    const { results, diagnoses } = JSON.parse(stdout);
    assert.deepEqual([status, results[0].outcome, builds().length], [1, outcome, total]);
    assert.deepEqual([diagnoses[0].cause, diagnoses[0].workarounds], ["undetermined", []]);
    assert.match(diagnoses[0].summary, sign);
  }
  const { stdout } = await tryIn(project("[ -e warm ] || ! touch warm").cwd, "--script=check.sh");
  assert.match(stdout, /fails only sometimes\.\n +The script is flaky/);
  assert.doesNotMatch(stdout, /Avoid it with/);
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

test("the harness is found when only a header includes it", async () => {
  const cwd = scratch({ "main.c": '#include "report.h"\nint main(void) { culprit_check_i32("one", 1); }\n', "report.h": '#include "culprit.h"\n' });
  const { status, stderr } = await agent(["try", "main.c", "--cc", "gcc", "--flags", "-O2"], { cwd });
  assert.equal(status, 0, stderr);
});

test("a host file's name that nvcc would give to a shell is refused", async () => {
  const cwd = scratch({ "kernel.cu": "__global__ void kernel() {}\n", "$(main).cpp": "int main() {}\n" });
  const { status, stderr } = await agent(["try", "kernel.cu", "$(main).cpp"], { cwd });
  assert.deepEqual([status, /would misread \$\(main\)\.cpp/.test(stderr)], [2, true]);
});
