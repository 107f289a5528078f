// The places that `try` names, and the cures that it offers for them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cpuFeatures } from "./support/catalogue.mjs";
import { agent, agentJson, root, scratch, toolchainsDir } from "./support/programs.mjs";

const options = { home: scratch(), env: { PATH: "/usr/bin:/bin" } };
const version = spawnSync("gcc", ["--version"], { encoding: "utf8" }).stdout;
const skip = /Debian 12\.2\.0/.test(version) && process.arch === "x64" ? false : "needs Debian 12's gcc on x86-64";
const withFma = { skip: skip || (!cpuFeatures.has("fma") && "this CPU lacks fma") };

const units = (files) => Object.keys(files).filter((name) => !name.endsWith(".h"));
const tryArgs = (files, flags, cc = "gcc") => ["try", ...units(files), `--cc=${cc}`, `--flags=${flags}`];
const diagnosisOf = async (files, flags, cc) =>
  (await agentJson(tryArgs(files, flags, cc), { ...options, cwd: scratch(files) })).diagnoses[0];
const places = ({ locations }) => locations.map(({ file, function: name, line }) => `${file} ${name} ${line}`);

/** Does as each location's cure says, and gives the exit status of the program under the failing flags. */
function statusOncePasted(files, { locations }, compiler, flags) {
  const pasted = { ...files };
  for (const { file, cure, cure_code: code } of locations.filter((location) => location.cure).reverse()) {
    const [first, last = first] = /lines? (\d+)(?: to (\d+))?/.exec(cure).slice(1).filter(Boolean).map(Number);
    const lines = pasted[file].split("\n");
    lines.splice(first - 1, last - first + 1, code);
    pasted[file] = lines.join("\n");
  }
  return spawnSync("sh", ["-c", `${compiler} ${flags} ${units(files).join(" ")} -lm && ./a.out`], { cwd: scratch(pasted) }).status;
}

/** A function that gives 1 as it is written, and 0 once it divides by a reciprocal. */
const tile = (name) => `int ${name}(double row)\n{\n    return row / 49;\n}\n`;
const threeTiles = (verdict) => ({
  "a.c": tile("a"),
  "b.c": tile("b"),
  "c.c": tile("c"),
  "main.c": `int a(double), b(double), c(double);\nint main(void) { return !(${verdict}); }\n`,
});

test("every file that fails by itself is found, and no other", { skip }, async () => {
  const files = threeTiles("a(49) && c(49) && b(50)");
  const diagnosis = await diagnosisOf(files, "-O2 -ffast-math");
  assert.deepEqual(places(diagnosis), ["a.c a 3", "c.c c 3"]);
  assert.match(diagnosis.locations[0].cure_code, /return row \/ STRICT\(49\);/);
  assert.equal(statusOncePasted(files, diagnosis, "gcc", "-O2 -ffast-math"), 0);
});

test("two files that fail only together are both found", { skip }, async () => {
  const diagnosis = await diagnosisOf(threeTiles("a(50) && (b(49) || c(49))"), "-O2 -ffast-math");
  assert.deepEqual(places(diagnosis), ["b.c b 3", "c.c c 3"]);
  assert.match(diagnosis.locations[0].evidence, /only together with c\.c/);
});

test("no file is blamed for what comes with the link flags", { skip }, async () => {
  const files = {
    "tiny.c": "volatile double tiny = 0x1p-1022, half;\nint main(void) { half = tiny / 2; return *(volatile long *)&half == 0; }\n",
  };
  const { locations, location_note: note } = await diagnosisOf(files, "-O2 -ffast-math");
  assert.equal(locations, undefined);
  assert.match(note, /No source file is the culprit/);
});

const geometry = {
  "vec.h": `#include <vector>
template <class T> struct Vec {
    T x, y;
    constexpr Vec(T a, T b) : x{a}, y{b} {}
    constexpr T norm() const { return x * x + y * y; }
    T cross(const Vec &other) const
    {
        return x * other.y -
               y * other.x;
    }
};
`,
  "main.cpp": `#include "vec.h"
static_assert(Vec<double>(3, 4).norm() == 25, "");
int main()
{
    volatile double x = 0.1, y = 0.7;
    std::vector<Vec<double>> all{{x, y}, {x, y}};
    return all[0].norm() > 1 || all[0].cross(all[1]) != 0;
}
`,
};

for (const [cc, compiler, flags] of [
  ["gcc", "g++", "-O2 -mfma -flto"],
  ["clang", "clang++", "-O2 -mfma"],
]) {
  test(`an inlined line of a header is found and cured under ${cc} ${flags}`, withFma, async () => {
    const diagnosis = await diagnosisOf(geometry, flags, cc);
    assert.deepEqual(places(diagnosis), ["vec.h Vec::cross 8"]);
    assert.equal(statusOncePasted(geometry, diagnosis, compiler, flags), 0);
  });
}

test("fixed-form Fortran with CRLF gets its line, its pass and its function's assembly", withFma, async () => {
  const text = `      PROGRAM CHECK
      DOUBLE PRECISION X, Y, CROSS, OTHER
      VOLATILE X, Y
      X = 0.1D0
      Y = 0.7D0
      IF (OTHER(X, Y) .GT. 9 .OR. CROSS(X, Y, X+0, Y+0) .NE. 0) STOP 1
      END
C     Equal products cancel.
      DOUBLE PRECISION FUNCTION CROSS(A, B, C, D)
      DOUBLE PRECISION A, B
      DOUBLE PRECISION C, D
      CROSS = A*D -
     $        B*C                                                       CRS00130
      END
      DOUBLE PRECISION FUNCTION OTHER(A, B)
      DOUBLE PRECISION A, B
      OTHER = -A**2 + B*B*B
      END
`;
  const files = { "check.f": text.replaceAll("\n", "\r\n") };
  const diagnosis = await diagnosisOf(files, "-O2 -mfma -fno-inline");
  assert.deepEqual(places(diagnosis), ["check.f cross 12"]);
  assert.equal(diagnosis.locations[0].pass, "tree-widening_mul");
  assert.match(diagnosis.assembly_diff, /cross_:[^]*\+ +vfn?msub/);
  assert.doesNotMatch(diagnosis.assembly_diff, /other_/);
  assert.equal(statusOncePasted(files, diagnosis, "gfortran", "-O2 -mfma -fno-inline"), 0);
});

test("a miscompiled loop is found among others, and printed with its cure", { skip }, async () => {
  const source = readFileSync(join(root, "tests/fixtures/diagnosis/outside/comment/comment.c"), "utf8");
  const files = { "loops.c": `${source}void twice(int *a, int n) { while (n--) a[n] *= 2; }\n` };
  const { stdout } = await agent(tryArgs(files, "-O3"), { ...options, cwd: scratch(files) });
  assert.match(stdout, /Where: +loops\.c:6, in step\n[^]*> +6 \| +while \(n--\)/);
  assert.match(stdout, /Pass: +tree-vect/);
  assert.match(stdout, /\n {2}while \(n--\) \{ __asm__\(""\); \(to\+\+\).*\}\n/);
  assert.doesNotMatch(stdout, /twice/);
});

test("a test for NaN that is folded away is found", { skip }, async () => {
  const files = {
    "nan.c": `#include <math.h>
static int is_missing(double value)
{
    return isnan(value);
}
int main(void) { volatile double zero = 0, other = 0; return !is_missing(zero / other); }
`,
  };
  const diagnosis = await diagnosisOf(files, "-O2 -ffinite-math-only");
  assert.deepEqual(places(diagnosis), ["nan.c is_missing 4"]);
  assert.equal(statusOncePasted(files, diagnosis, "gcc", "-O2 -ffinite-math-only"), 0);
});

test("where many lines each play a part, it says so and names the function", { skip }, async () => {
  const rows = [1, 2, 3, 4, 5, 6].map((n) => `    count += (int)(row[${n}] / 49);\n`).join("");
  const files = {
    "rows.c": `static int tiles(volatile double *row)\n{\n    int count = 0;\n${rows}    return count;\n}
int main(void) { return tiles((double[]){49, 49, 49, 49, 49, 49, 49}) != 6; }\n`,
  };
  const diagnosis = await diagnosisOf(files, "-O2 -freciprocal-math");
  assert.deepEqual(places(diagnosis), ["rows.c tiles undefined"]);
  assert.match(diagnosis.location_note, /No single line/);
  assert.equal(statusOncePasted(files, diagnosis, "gcc", "-O2 -freciprocal-math"), 0);
});

test("statements whose edit does not compile are passed over, in a file with a byte order mark", { skip }, async () => {
  const files = {
    "pairs.f90": `\ufeffmodule pairs
  type pair
    real(8) :: a, b
  end type
  interface operator(/)
    module procedure split
  end interface
contains
  pure type(pair) function split(p, q)
    type(pair), intent(in) :: p, q
    split = pair(p%a / q%a, p%b / q%b)
  end function
end module
program tiles
  use pairs
  real(8), volatile :: row, column
  type(pair) :: p
  row = 49; column = 49
  p = pair(row, row) / pair(1, 1)
  i = int(p%a / 49)
  j = int(column / 49)
  if (i + j /= 2) stop 1
end
`,
  };
  const diagnosis = await diagnosisOf(files, "-O2 -freciprocal-math");
  assert.deepEqual(places(diagnosis).sort(), ["pairs.f90 tiles 20", "pairs.f90 tiles 21"]);
});

test("a search whose edited copies hang goes on to the function", { skip }, async () => {
  const source = `#include <math.h>
volatile double zero;
volatile int count;
void tally(double x)
{
${"    count += isnan(x) != 0;\n".repeat(40)}}
int main(void)
{
    tally(zero / zero);
    while (count % 40) {}
    return count != 40;
}
`;
  const args = [...tryArgs({ "nan.c": source }, "-O2 -ffinite-math-only"), "--timeout=1s"];
  const [{ locations, location_note: note, builds }] = (await agentJson(args, { ...options, cwd: scratch({ "nan.c": source }) })).diagnoses;
  assert.deepEqual([locations.map((at) => at.function), note], [["tally"], undefined]);
  assert.ok(builds < 25, `${builds} builds`);
});

const releases = ["15.1.0", "15.2.0", "16.1.0"].map((release) => join(toolchainsDir, `gcc-${release}/bin`));
const withReleases = { skip: !releases.every(existsSync) && "needs scripts/install-toolchains conda:gcc-{15.1.0,15.2.0,16.1.0}" };

test("where no flag helps, the line is found against the nearest version that passes", withReleases, async () => {
  const source = join(root, "tests/fixtures/diagnosis/outside/gfortran-saved-substring/columns.f90");
  const args = ["try", source, `--cc=${releases[0]}/x86_64-conda-linux-gnu-gfortran`, "--flags=-O2"];
  const { diagnoses } = await agentJson(args, { env: { PATH: ["/usr/bin:/bin", ...releases.slice(1)].join(":") } });
  assert.deepEqual([diagnoses[0].cause, diagnoses[0].locations[0].line], ["toolchain-bug", 18]);
});
