// `try --project` and `try --script` on tiny projects, with the real build systems.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { cpuFeatures } from "./support/catalogue.mjs";
import { asUsersProgram, knownBugs } from "./support/known-bugs.mjs";
import { agent, root, scratch, startAgent, until } from "./support/programs.mjs";
import { buildFiles, project, sources } from "./support/projects.mjs";

const home = scratch();
const env = { PATH: "/usr/bin:/bin", CULPRIT_REPEATS: "1" };
const skip = cpuFeatures.has("fma") ? false : "this CPU lacks x86 FMA";
const FUSED = "--flags=-O2 -mfma";

function argumentsFor(cwd, more) {
  const kind = existsSync(join(cwd, "check.sh")) ? "--script=check.sh" : "--project=.";
  return ["try", "--cc=gcc", kind, ...more];
}
const tryIn = (cwd, ...more) => agent(argumentsFor(cwd, more), { cwd, home, env });

/** The report of one configuration, flattened. */
async function reportOf(cwd, ...more) {
  const { status, stdout, stderr } = await tryIn(cwd, "--json", ...more);
  assert.ok(stdout, stderr);
  const { results, diagnoses, configurations } = JSON.parse(stdout);
  const places = [...new Set(diagnoses[0]?.locations?.map((at) => at.file))].sort();
  return { status, stderr, results, ...results.at(-1), ...configurations.at(-1), diagnosis: diagnoses[0], places };
}

const snapshot = (cwd) => execFileSync("find", [".", "-printf", "%p %s %T@\n"], { cwd, encoding: "utf8" });

for (const [system, failing, edited] of [
  ["cmake", "area", "CMakeLists.txt"],
  ["meson", "area", "meson.build"],
  ["autotools", "tests/area", "lib/Makefile.am"],
  ["make", "test", "Makefile"],
]) {
  test(`a ${system} project gets its failing test, its file and a cure, and is left as it was`, { skip }, async () => {
    const cwd = project(system);
    const before = snapshot(cwd);
    const got = await reportOf(cwd, FUSED);
    assert.deepEqual([got.status, got.outcome, got.failing_tests, got.places], [1, "differs", [failing], ["lib/cross.c"]]);
    assert.deepEqual([got.cure.flags, got.cure.build_outcome], [["-ffp-contract=off"], "pass"]);
    assert.deepEqual(got.cure.edits.map((edit) => [edit.file, edit.tried]), [[edited, system !== "meson"]]);
    assert.equal(snapshot(cwd), before);
    if (system === "cmake") assert.match(got.stderr, /-O0\n +passes \(3 compiled/, "only what the failing test links is built again");
    if (system === "meson") return;
    appendFileSync(join(cwd, edited), got.cure.edits[0].text);
    assert.equal((await tryIn(cwd, FUSED)).status, 0);
  });
}

test("an Automake test that wraps a program counts once, and the cause is told before the place", { skip }, async () => {
  const cwd = project("autotools", {
    "tests/Makefile.am": buildFiles.autotools["tests/Makefile.am"].replace(/^TESTS.*/m, "TESTS = area.test\nTEST_LOG_COMPILER = sh"),
    "tests/area.test": "./area\n",
  });
  const got = await reportOf(cwd, FUSED);
  assert.deepEqual([got.failing_tests, got.places], [["tests/area.test"], ["lib/cross.c"]]);
  assert.match(got.stderr, /So far: Not a bug.*Avoid it with -ffp-contract=off/);
});

test("programs that were tested already are tested again only to be sure", { skip }, async () => {
  const seen = join(scratch(), "seen");
  const cwd = project("cmake", {
    "CMakeLists.txt": buildFiles.cmake["CMakeLists.txt"].replace("COMMAND ${name}", `COMMAND sh -c "echo $0 >>${seen}; $0" $<TARGET_FILE:\${name}>`),
  });
  const { costs, places, stderr } = await reportOf(cwd, FUSED, "--repeats=2");
  const runs = readFileSync(seen, "utf8").match(/area$/gm);
  assert.deepEqual([places, runs.length], [["lib/cross.c"], costs.test_runs]);
  assert.equal(costs.builds - costs.test_runs, stderr.match(/as the same programs did before/g).length);
  assert.doesNotMatch(stderr, /(to be sure|with the cure).*\n.*as the same programs/);
});

test("a test that only checks what another has written gets its cause and place", { skip }, async () => {
  const cwd = project("cmake", {
    "CMakeLists.txt": buildFiles.cmake["CMakeLists.txt"].replace("area scale", "scale") + `add_executable(area tests/area.c)
target_link_libraries(area shapes)
add_test(NAME write COMMAND sh -c "$0; echo $? >status" $<TARGET_FILE:area>)
add_test(NAME compare COMMAND grep -q 0 status)
set_tests_properties(compare PROPERTIES DEPENDS write)
add_test(NAME broken COMMAND false)
`,
  });
  for (const named of [[], ["--test=write", "--test=compare"]]) {
    const got = await reportOf(cwd, FUSED, ...named);
    assert.deepEqual([got.diagnosis.cause, got.places, got.cure.build_outcome], ["permitted-optimization", ["lib/cross.c"], "pass"]);
    assert.deepEqual(got.always_failing_tests, named.length ? [] : ["broken"]);
  }
});

test("a script that builds sources from elsewhere gets the line of a header beside them", { skip }, async () => {
  const elsewhere = scratch({
    "cross.h": "static double cross(double a, double b, double c, double d)\n{\n    return a * b - c * d;\n}\n",
    "area.c": '#include "cross.h"\nvolatile double x = 0.1, y = 0.7;\nint main(void) { return cross(x, y, y, x) != 0; }\n',
  });
  const cwd = scratch({ "check.sh": `#!/bin/sh\n$CC $CFLAGS '${elsewhere}/area.c' -o area && ./area\n` });
  chmodSync(join(cwd, "check.sh"), 0o755);
  const [{ file, line }] = (await reportOf(cwd, FUSED)).diagnosis.locations;
  assert.deepEqual([basename(file), line], ["cross.h", 3]);
});

test("a script that an experiment makes hang is stopped", async () => {
  const script = `#!/bin/sh
case " $CFLAGS " in *" -O0 "*) touch passed; exit 0 ;; *" -O2 ") exit 1 ;; esac
if [ -e passed ] && mkdir hung; then exec sleep 600; fi
exit 1\n`;
  const cwd = scratch({ "check.sh": script });
  chmodSync(join(cwd, "check.sh"), 0o755);
  const { status } = await tryIn(cwd, "--flags=-O2");
  assert.deepEqual([status, existsSync(join(cwd, "hung"))], [1, true]);
});

test("without --flags it looks for flags that fail, past a test that always does", { skip }, async () => {
  const cwd = project("cmake", {
    "CMakeLists.txt": `${buildFiles.cmake["CMakeLists.txt"]}add_test(NAME broken COMMAND false)\n`,
  });
  const got = await reportOf(cwd);
  assert.deepEqual(got.results.map((result) => result.flags.join(" ")), ["-O2", "-O3 -march=native"]);
  assert.deepEqual([got.failing_tests, got.always_failing_tests], [["area", "broken"], ["broken"]]);
  assert.deepEqual([got.diagnosis.cause, got.places, got.cure.build_outcome], ["permitted-optimization", ["lib/cross.c"], "pass"]);
});

test("--test and --setup-arg are passed on, and an unknown test is no pass", { skip }, async () => {
  const cwd = project("cmake");
  assert.match((await tryIn(cwd, FUSED, "--test= scale ")).stdout, /its test passes/);
  assert.equal((await tryIn(cwd, FUSED, "--setup-arg=-DCMAKE_BUILD_TYPE=X", "--setup-arg=-DCMAKE_C_FLAGS_X=-ffp-contract=off")).status, 0);
  const unknown = await tryIn(cwd, FUSED, "--test=scale", "--test=volume");
  assert.equal(unknown.status, 2);
  assert.match(unknown.stderr, /no test named volume/);
});

test("flags that a project overrides or ignores are named, and then put last", { skip }, async () => {
  const script = buildFiles.script["check.sh"].replace("$MORE", "-O0");
  const overridden = await tryIn(project("script", { "check.sh": script }), FUSED);
  assert.equal(overridden.status, 1);
  assert.match(overridden.stdout, /adds -O0 after -O2, which overrides it, for every file\.\n.*with your flags put last/);

  const makefile = buildFiles.make.Makefile.replace("CC = gcc", "CC = /usr/bin/gcc\nCFLAGS = -O1");
  const ignored = await reportOf(project("make", { Makefile: makefile }), FUSED);
  assert.deepEqual(ignored.overridden_flags.map(({ flag, by }) => [flag, by]), [["-O2", null], ["-mfma", null]]);
  assert.deepEqual([ignored.flags_put_last, ignored.places], [true, ["lib/cross.c"]]);
});

test("tests that fast math blinds are built strictly", async () => {
  const blind = {
    "lib/cross.c": "double cross(double a, double b, double c, double d) { return a != a ? 0 : a * b - c * d; }\n",
    "tests/area.c": '#include <stdlib.h>\n#include "shapes.h"\nint main(void) { double x = cross(atof("nan"), 1, 1, 1); return x != x; }\n',
  };
  for (const system of ["make", "script"]) {
    const got = await reportOf(project(system, blind), "--flags=-O2 -ffast-math");
    assert.deepEqual([got.status, got.blinded_tests.length, got.places], [1, 1, ["lib/cross.c"]]);
    assert.deepEqual([got.diagnosis.cause, got.diagnosis.workarounds[0]], ["permitted-optimization", ["-fno-finite-math-only"]]);
  }
});

test("a permit in the project's own flags is no compiler's bug", { skip }, async () => {
  const got = await reportOf(project("script", { "check.sh": buildFiles.script["check.sh"].replace("$MORE", "-O3 -mfma -ffast-math") }), "--flags=-O2");
  assert.deepEqual(got.flags_in_effect, ["-O2", "-O3", "-mfma", "-ffast-math"]);
  assert.deepEqual([got.diagnosis.cause, got.places], ["permitted-optimization", ["lib/cross.c"]]);
});

test("a fault in a project is found by the sanitizers, though the script hides what they print", async () => {
  const cwd = project("script", {
    "check.sh": buildFiles.script["check.sh"].replace("./$name", "./$name 2>/dev/null"),
    "lib/half.c": "int table[4];\nint has(int x) {\n  for (int i = 0; i <= 4; i++)\n    if (table[i] == x) return 1;\n  return 0;\n}\ndouble half(double x) { return has(7) ? 0 : x / 2; }\n",
  });
  const { diagnosis } = await reportOf(cwd, "--flags=-O2");
  assert.deepEqual([diagnosis.cause, diagnosis.locations[0].file, diagnosis.locations[0].line], ["nonportable-code", "lib/half.c", 4]);
});

test("a pragma's permit in a project is no compiler's bug", { skip }, async () => {
  const cwd = project("make", { "lib/cross.c": `#pragma GCC optimize("fp-contract=fast")\n${sources["lib/cross.c"]}` });
  const { diagnosis } = await reportOf(cwd, "--flags=-O2 -mfma -ffp-contract=off");
  assert.deepEqual([diagnosis.cause, diagnosis.locations[0].file], ["permitted-optimization", "lib/cross.c"]);
});

const isDebian12 = /Debian 12\.2\.0/.test(execFileSync("gcc", ["--version"], { encoding: "utf8" })) && process.arch === "x64";

test("a compiler's bug in a project is named as one", { skip: !isDebian12 && "needs Debian 12's gcc on x86-64" }, async () => {
  const [source] = asUsersProgram(knownBugs.find((bug) => bug.id === "gcc-vect-padded-overlap"));
  writeFileSync(join(dirname(source), "Makefile"), "repro:\ntest: repro\n\t./repro\n");
  const got = await reportOf(dirname(source), "--flags=-O3");
  assert.deepEqual([got.diagnosis.cause, got.diagnosis.workarounds[0], got.places], ["toolchain-bug", ["-fno-tree-loop-vectorize"], ["repro.c"]]);
});

test("a compiler's bug is named though another version fails by FMA, and OpenMP that is off casts no doubt", { skip: skip || (!isDebian12 && "needs Debian 12's gcc on x86-64") }, async (t) => {
  let old;
  try {
    old = execFileSync(join(root, "scripts/install-toolchains"), ["conda:gcc-8.5.0"], { encoding: "utf8" }).trim();
  } catch {
    return t.skip("GCC 8.5 could not be installed");
  }
  const cwd = dirname(asUsersProgram(knownBugs.find((bug) => bug.id === "gcc-vect-padded-overlap"))[0]);
  writeFileSync(join(cwd, "Makefile"), "test: repro cross\n\t./cross && ./repro\n");
  writeFileSync(join(cwd, "cross.c"), `volatile double v = .1;
int main(void) {
  int wrong = 0;
#pragma omp parallel
  wrong = __GNUC__ < 9 && v * v - v * v != 0;
  return wrong;
}\n`);
  const evidenceUnder = async (flags) => {
    const { stdout } = await agent(argumentsFor(cwd, ["--json", `--flags=${flags}`]), { cwd, home, env: { ...env, PATH: `${env.PATH}:${dirname(old)}` } });
    const [diagnosis] = JSON.parse(stdout).diagnoses;
    return [diagnosis.cause, ...diagnosis.evidence_for, ...diagnosis.evidence_against ?? []].join("\n");
  };
  const serial = await evidenceUnder("-O3 -mfma");
  assert.match(serial, /^toolchain-bug[^]*still fails, but passes with gcc 8\.5/);
  assert.doesNotMatch(serial, /race|also fails/);
  assert.match(await evidenceUnder("-O3 -fopenmp"), /data race/);
});

test("a script may build a copy in a new folder each time", { skip }, async () => {
  const script = buildFiles.script["check.sh"].replace("for name", 'd=$(mktemp -d); trap \'rm -r "$d"\' EXIT; cp -r lib tests "$d"; cd "$d"\nfor name');
  const { diagnosis } = await reportOf(project("script", { "check.sh": script }), FUSED);
  assert.deepEqual([diagnosis.locations[0].file, diagnosis.locations[0].line], ["lib/cross.c", 4]);
});

test("a test that CMake does not build by default is built, and one that hangs fails", async () => {
  const cwd = scratch({
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(x CXX)\nenable_testing()\nadd_executable(unit EXCLUDE_FROM_ALL count.cpp)\nadd_test(NAME counts COMMAND unit)\n",
    "count.cpp": "volatile int sink;\nint main() {\n  for (int i = 0x7ffffff0; i > 0; i++) sink = 0;\n}\n",
  });
  const got = await reportOf(cwd, "--flags=-O2", "--timeout=1s");
  assert.deepEqual([got.outcome, got.failing_tests, got.diagnosis.cause, got.places], ["timeout", ["counts"], "nonportable-code", ["count.cpp"]]);
});

test("a test that CTest cannot start is no pass, though a disabled one is no trouble", async () => {
  const cwd = scratch({
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.18)\nproject(x C)\nenable_testing()\nadd_executable(unit unit.c)
add_test(NAME fine COMMAND unit)\nadd_test(NAME lost COMMAND absent-tool)\nadd_test(NAME off COMMAND unit)\nset_tests_properties(off PROPERTIES DISABLED ON)\n`,
    "unit.c": "int main(void) { return 0; }\n",
  });
  const { status, stdout, stderr } = await tryIn(cwd, "--flags=-O2", "--junit=-");
  assert.equal(status, 2, stderr);
  assert.match(stderr, /lost could not be started; the whole log/);
  assert.match(stdout, /name="lost"><error.*\n.*name="off"><skipped/);
});

test("a source that CMake generates is said to be so, and gets lines that work", { skip }, async () => {
  const got = await reportOf(scratch({
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.18)\nproject(x C)\nenable_testing()\nconfigure_file(cross.in "made here/cross.c")
add_executable(unit unit.c "made here/cross.c")\nadd_test(NAME area COMMAND unit)\n`,
    "cross.in": "double cross(double a, double b, double c, double d) { return a * b - c * d; }\n",
    "unit.c": "double cross(double, double, double, double);\nint main(void) { return cross(.1, .1, .1, .1) != 0; }\n",
  }), FUSED);
  assert.match(got.remarks.join(), /The build generates build\/made here\/cross\.c/);
  assert.equal(got.cure.edits[0].tried, true);
  assert.match(got.cure.edits[0].text, /SOURCE "\$\{CMAKE_BINARY_DIR\}\/made here\/cross\.c"/);
});

test("a test that always fails is not built for every compiler's sanitizers", async () => {
  const got = await reportOf(scratch({ Makefile: "test: only\n\t./only\n", "only.c": "int main(void) { return 1; }\n" }), "--flags=-O2");
  assert.deepEqual([got.status, got.diagnosis.cause], [1, "undetermined"]);
  assert.ok(new Set(got.stderr.match(/\S+ \S+(?= with .*-fsanitize=address)/g)).size <= 2, got.stderr);
});

test("a program from an earlier build is built again, though there is no `make clean`", { skip }, async () => {
  const cwd = scratch({
    Makefile: "test: fine fused\n\t./fine && ./fused\nfine: fine.o\n",
    "fine.c": "int main(void) { return 0; }\n",
    "fused.c": "volatile double x = .1;\nint main(void) { return x * x - x * x != 0; }\n",
  });
  execFileSync("make", [], { cwd, env });
  const got = await reportOf(cwd, FUSED);
  assert.deepEqual([got.status, got.places], [1, ["fused.c"]]);
});

test("a script's folder keeps no module from an edited copy", async () => {
  const cwd = scratch({
    "check.sh": "#!/bin/sh\nmkdir -p mods && $FC $FFLAGS -Jmods -c nan.f90 && $FC $FFLAGS -Imods main.f90 nan.o && ./a.out\n",
    "nan.f90": "module nan\ncontains\n  logical function bad(x)\n    bad = x /= x\n  end function\nend module\n",
    "main.f90": "use nan\ncharacter(3) :: s = 'NaN'\nread(s, *) x\nif (.not. bad(x)) stop 1\nend\n",
  });
  chmodSync(join(cwd, "check.sh"), 0o755);
  const { diagnosis } = await reportOf(cwd, "--flags=-O2 -ffinite-math-only");
  assert.equal(diagnosis.locations[0].line, 4);
  assert.deepEqual(readdirSync(join(cwd, "mods")), ["nan.mod"]);
});

test("Fortran modules are stored with their objects", { skip }, async () => {
  const cwd = scratch({
    "shapes.f90": "module shapes\ncontains\n  real(8) function cross(a, b, c, d)\n    real(8) a, b, c, d\n    cross = a * b - c * d\n  end function\nend module\n",
    "area.f90": "use shapes\nif (cross(0.1d0, 0.7d0, 0.7d0, 0.1d0) /= 0) stop 1\nend\n",
    Makefile: "check:\n\trm -f *.mod *.o\n\t$(FC) $(FFLAGS) -c shapes.f90 area.f90\n\t$(FC) shapes.o area.o -o area\n\t./area\nnothing:\n.DEFAULT_GOAL = nothing\n",
  });
  const got = await reportOf(cwd, FUSED, "--repeats=2");
  assert.deepEqual([got.diagnosis.cause, got.places], ["permitted-optimization", ["shapes.f90"]]);
  assert.match(got.stderr, /to be sure.*\n +fails \(0 compiled, 2 reused/);
});

test("--junit and --markdown tell the same, and what was not tested is an error", { skip }, async () => {
  const cwd = project("make");
  const junit = join(scratch(), "culprit.xml");
  const { status, stdout } = await tryIn(cwd, "--flags=-O1", FUSED, "--flags=-O2 -fno-such-flag", "--junit", junit, "--markdown");
  assert.equal(status, 1);
  assert.match(stdout, /^# gcc .* its test fails: test\n[^]*lib\/cross\.o: private[^]*export CC=\S+ CFLAGS='-O2 -mfma'[^]*## Environment/);
  const script = "import sys, xml.etree.ElementTree as x; print([[c.tag for c in t if c.tag != 'system-out'] for t in x.parse(sys.argv[1]).getroot()])";
  assert.equal(execFileSync("python3", ["-c", script, junit], { encoding: "utf8" }), "[[], ['failure'], ['error']]\n");
  assert.match(readFileSync(junit, "utf8"), /Where: lib\/cross\.c/);
  assert.equal((await tryIn(cwd, "--flags=-O1", "--flags=-O2 -fno-such-flag")).status, 2);
});

test("flags for another CPU are skipped", { skip: cpuFeatures.has("fma4") || skip }, async () => {
  for (const system of ["make", "script"]) {
    const { status, stderr } = await tryIn(project(system), "--flags=-O2 -mfma4");
    assert.equal(status, 2);
    assert.match(stderr, /this CPU lacks/);
  }
});

test("a project that does not configure, build or test gets its own error and log", async () => {
  for (const [cwd, reason, logged] of [
    [project("cmake", { "CMakeLists.txt": 'project(x NONE)\nmessage(FATAL_ERROR "needs libfoo")\n' }), /it does not configure/, /needs libfoo/],
    [project("make", { "lib/half.c": "double half(\n" }), /lib\/half\.c does not build/, /half\.c:\d+.*error/],
    [project("make", { "tests/area.c": "int main(void) { return absent; }\n" }), /tests\/area\.c does not build/, /absent/],
    [scratch({ Makefile: "test: only\n\t./only\n", "only.c": "#include <absent.h>\n" }), /only\.c does not build/, /absent\.h/],
    [scratch({ Makefile: "test: only\n\tabsent-tool only\n", "only.c": "int main(void) { return 0; }\n" }), /no test could be started/, /absent-tool/],
    [scratch({ Makefile: "test:\n\ttrue\n" }), /compiles nothing/],
    [project("script", { "lib/half.c": "double half(\n" }), /lib\/half\.c does not build/, /half\.c:\d+.*error/],
    [project("make", { Makefile: "all: lib/half.o\nlib/half.o: CFLAGS += -Ilib\n" }), /no test was run/],
  ]) {
    const { status, stdout, stderr } = await tryIn(cwd, "--flags=-O2");
    assert.equal(status, 2, stderr);
    assert.match(stderr, reason);
    assert.equal(stdout.includes("--setup-arg"), stderr.includes("no test was run"), stdout);
    if (logged) assert.match(readFileSync(/whole log is in (\S+\.log)/.exec(stderr)[1], "utf8"), logged);
  }
  for (const [more, message] of [[[], /has no CMakeLists\.txt/], [["--build-system=scons"], /must be one of/], [["--expect=x"], /is for files/], [["a.c"], /takes no files/]]) {
    assert.match((await tryIn(scratch(), ...more)).stderr, message);
  }
});

test("a link into the project does not lead the build back to it, and Ctrl-C ends it", async () => {
  const started = join(scratch(), "started");
  const cwd = scratch({ "out/keep": "", Makefile: `all:\n\ttouch link/new ${started}\n\tsleep 600\n` });
  symlinkSync(join(cwd, "out"), join(cwd, "link"));
  const running = startAgent(argumentsFor(cwd, []), { cwd, home, env });
  await until(() => existsSync(started), "the build");
  running.child.kill("SIGINT");
  const { status, stderr } = await running.done;
  assert.deepEqual([status, existsSync(join(cwd, "out/new"))], [2, false]);
  assert.match(stderr, /interrupted/);
});

test("an interrupted search keeps the tests that had run in its JUnit file, with no diagnosis", async () => {
  const started = join(scratch(), "started");
  const cwd = scratch({
    "unit.c": "int main(void) {\n#ifdef BAD\n  return 1;\n#endif\n}\n",
    Makefile: `unit:\ntest: unit\n\t./unit || { test ! -e failed || { touch ${started}; sleep 600; }; touch failed; false; }\n`,
  });
  const running = startAgent(argumentsFor(cwd, ["--flags=-O1", "--flags=-O2 -DBAD", "--junit=out.xml"]), { cwd, home, env });
  await until(() => existsSync(started), "an experiment");
  running.child.kill("SIGINT");
  assert.equal((await running.done).status, 2);
  assert.match(readFileSync(join(cwd, "out.xml"), "utf8"), /-O1" name="test"(?!.*<failure).*\n.*-DBAD" name="test"><failure message="It was not diagnosed[^]*name="search"><error message=".*interrupted/);
});
