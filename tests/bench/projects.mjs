// `try --project` and `try --script` on real projects, which are downloaded from Debian: what it
// finds, and what that costs beside the same experiments with full rebuilds.
//
//   projects.sh [--quick] [--verbose] [--jobs=N] [NAME...]     --quick leaves out the full rebuilds
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { buildDir, root, scratch, start } from "../e2e/support/programs.mjs";

const script = (name, ...words) => execFileSync(join(root, "scripts", name), words, { encoding: "utf8" }).trim();
const source = (suite, name) => script("debian-source", suite, name);
const compiler = (label) => `--cc=${script("install-toolchains", label)}`;
const fixture = (name) => readFileSync(join(root, "tests/fixtures/projects", name), "utf8");

/** The part of LAPACK that its DGGEV test uses, as a CMake project. */
function lapack() {
  const from = source("bookworm", "lapack");
  const files = fixture("lapack-files.txt").trim().split("\n");
  const folder = scratch({
    ...Object.fromEntries(files.map((file) => [file, readFileSync(join(from, file))])),
    "main.f": fixture("lapack-main.f"),
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.18)
project(lapack Fortran)
enable_testing()
add_library(lapack ${files.join(" ")})
add_executable(dgv main.f)
target_link_libraries(dgv lapack)
add_test(NAME dgv COMMAND dgv)
set_tests_properties(dgv PROPERTIES FAIL_REGULAR_EXPRESSION "tests failed")
`,
  });
  return [`--project=${folder}`, compiler("conda:gfortran-11.1.0"), "--flags=-O2 -ftree-vectorize -march=haswell"];
}

/** A slot of integers in one of R's saved objects: its name, a word of type, a length, the numbers. */
function slot(bytes, name) {
  const tag = Buffer.concat([Buffer.from([9, 0, 0, 0, name.length]), Buffer.from(name)]);
  const at = bytes.indexOf(tag) + tag.length + 8;
  return Array.from({ length: bytes.readInt32BE(at - 4) }, (_, i) => bytes.readInt32BE(at + 4 * i));
}

/** Matrix's sparse QR code and its failing check, without R, as a Make project. */
function matrix() {
  const from = source("bookworm", "rmatrix");
  const bytes = gunzipSync(readFileSync(join(from, "inst/external/Z_NA_rnk.rds")));
  const rows = slot(bytes, "i");
  const folder = scratch({
    "src/cs.c": readFileSync(join(from, "src/cs.c")),
    "src/cs.h": readFileSync(join(from, "src/cs.h")),
    "R_ext/Arith.h": "#define NA_REAL NAN\n",
    "R_ext/Error.h": "#define warning puts\n",
    "R_ext/Print.h": "int Rprintf(const char *, ...) __asm__(\"printf\");\n",
    "R_ext/Random.h": "#define GetRNGstate()\n#define PutRNGstate()\n#define unif_rand drand48\n",
    "tests/rank.c": fixture("matrix-rank.c"),
    "matrix.txt": [...slot(bytes, "Dim"), rows.length, ...slot(bytes, "p"), ...rows].join("\n"),
    Makefile: "CPPFLAGS = -I. -Isrc\nrank: tests/rank.o src/cs.o\n\t$(CC) $(LDFLAGS) $^ -lm -o $@\ncheck: rank\n\t./rank <matrix.txt\n",
  });
  return [`--project=${folder}`, compiler("debian:gcc-12"), "--flags=-O2 -march=haswell"];
}

const CERF_OPTIONS = ["-DLIB_MAN=OFF", "-DLIB_RUN=OFF"];
const cerf = (label) => [`--project=${source("trixie", "libcerf")}`, ...CERF_OPTIONS.map((option) => `--setup-arg=${option}`), compiler(label), "--flags=-O3 -ffast-math"];

function cerfScript(label, flags, option = "") {
  const text = `#!/bin/sh
set -e
cd "$(dirname "$0")"
rm -rf build
cmake -S '${source("trixie", "libcerf")}' -B build ${CERF_OPTIONS.join(" ")} ${option}
make -C build -j2
cd build && ctest
`;
  const path = join(scratch({ "check.sh": text }), "check.sh");
  chmodSync(path, 0o755);
  return [`--script=${path}`, compiler(label), `--flags=${flags}`];
}

const has = (places, file, more = () => true) => places.some((at) => basename(at.file) === file && more(at));
const isPermitted = ({ cause }) => cause === "permitted-optimization";
const hasCerfLibrary = ({ places }) => has(places, "err_fcts.c") && has(places, "w_of_z.c");

const isLapacksBug = (got) => got.cause === "toolchain-bug" && has(got.places, "dhgeqz.f", (at) => at.line);

/** Each has its arguments, what is expected in words, a check of that, and perhaps a further compiler to compare with. */
const cases = {
  lapack: [lapack, "toolchain-bug, at a loop of dhgeqz.f", isLapacksBug],
  "lapack-later": [lapack, "the same, though FMA makes GCC 15.2 fail too", isLapacksBug, "conda:gcc-15.2.0"],
  matrix: [matrix, "FMA at cs.c:910, in cs_happly", (got) => isPermitted(got) && has(got.places, "cs.c", (at) => at.line === 910)],
  libcerf: [
    () => cerf("debian:clang-19"),
    "the harness, err_fcts.c and w_of_z.c",
    (got) => isPermitted(got) && hasCerfLibrary(got) && (has(got.places, "testtool.h") || has(got.places, "statusquotest.c")),
  ],
  "libcerf-overridden": [
    () => cerfScript("debian:clang-19", "-Ofast"),
    "word that -O3 follows -Ofast",
    (got) => got.overridden_flags.some(({ flag, by }) => flag === "-Ofast" && by === "-O3"),
  ],
  "libcerf-own-flags": [
    () => cerfScript("debian:clang-19", "-O2", "'-DCERF_COMPILE_OPTIONS=-O3;-ffast-math'"),
    "permitted-optimization, and no -fno-builtin",
    (got) => isPermitted(got) && !got.workarounds.flat().includes("-fno-builtin"),
  ],
  "libcerf-blinded": [() => cerfScript("debian:gcc-12", "-O3 -ffast-math"), "word that the tests are blinded", (got) => got.blinded_tests.length > 0],
};

const options = process.argv.slice(2).filter((word) => word.startsWith("--"));
const names = process.argv.slice(2).filter((word) => !word.startsWith("--"));

async function run(args, peer) {
  const times = join(scratch(), "times");
  const command = ["-f", "%U %S", "-o", times, join(buildDir, "culprit-agent"), "try", "--json", ...args];
  const env = peer ? { PATH: `${process.env.PATH}:${dirname(script("install-toolchains", peer))}` } : {};
  const agent = start("/usr/bin/time", [...command, ...options.filter((option) => option.startsWith("--jobs="))], { env });
  if (options.includes("--verbose")) agent.child.stderr.pipe(process.stderr);
  const { stdout, stderr } = await agent.done;
  if (options.includes("--verbose") || !stdout) console.log(stdout || stderr);
  const { diagnoses, configurations } = JSON.parse(stdout);
  const [user, system] = readFileSync(times, "utf8").trim().split("\n").at(-1).split(" ").map(Number);
  return { workarounds: [], ...diagnoses[0], ...configurations.at(-1), places: diagnoses[0]?.locations ?? [], cpu: user + system };
}

function costsOf({ costs, cpu }) {
  const after = costs.seconds - costs.first_build_seconds;
  return `${costs.builds} builds, ${costs.test_runs} test runs, ${costs.compiled} compiles; first build ${costs.first_build_seconds.toFixed(0)} s, the rest ${after.toFixed(0)} s; ${cpu.toFixed(0)} CPU s in all`;
}

for (const [name, [argumentsOf, expected, isRight, peer]] of Object.entries(cases)) {
  if (names.length && !names.includes(name)) continue;
  const args = argumentsOf();
  const got = await run(args, peer);
  console.log(`${name}: ${isRight(got) ? "right" : "WRONG"} (expected: ${expected})`);
  console.log(`  ${got.cause ?? "no diagnosis"}; avoided by ${got.workarounds[0]?.join(" ") ?? "nothing"}; failing: ${got.failing_tests.map((test) => basename(test)).join(", ")}`);
  for (const at of got.places) console.log(`  ${basename(at.file)}${at.line ? `:${at.line}` : ""}${at.function ? `, in ${at.function}` : ""}`);
  if (got.cure) console.log(`  the suite with the edited source: ${got.cure.source_outcome}; with flags for ${got.cure.files.length} of ${got.costs.files} files: ${got.cure.build_outcome}`);
  console.log(`  ${costsOf(got)}`);
  if (options.includes("--quick") || !args[0].startsWith("--project")) continue;
  const full = await run([...args, "--no-cache"], peer);
  console.log(`  with full rebuilds: ${costsOf(full)} (${(full.cpu / got.cpu).toFixed(1)} times as much)`);
}
