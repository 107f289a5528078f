// `culprit-agent new` and `lint`, as an author uses them.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agent, agentJson, scratch } from "./support/programs.mjs";

const source = '#include "culprit.h"\nint main(void) {\n  culprit_check_i32("answer", 42);\n}\n';
const answer = { name: "answer", type: "i32", want: "0x0000002a", derivation: "6 * 7." };

function manifest(variant = {}, fields = {}) {
  const variants = [{ name: "host", sources: ["main.c"], checks: [answer], ...variant }];
  return { format: 1, id: "mine", title: "Mine", story: ["A story."], cause: "undetermined", variants, ...fields };
}

function lint({ variant, fields, files = {}, args = [] } = {}) {
  const all = Object.entries({ "manifest.json": manifest(variant, fields), "main.c": source, ...files });
  const cwd = scratch(Object.fromEntries(all.map(([name, text]) => [`mine/${name}`, text])));
  return agent(["lint", "mine/", ...args], { cwd });
}

for (const language of ["c", "c++", "Fortran", "cuda"]) {
  test(`a new ${language} reproducer lints without a warning`, async () => {
    const cwd = scratch();
    const made = await agent(["new", "my-case", "--language", language, "--in", "my cases"], { cwd });
    assert.match(made.stdout, /lint 'my cases\/my-case'/);
    const { status, stdout } = await agent(["lint", "--strict", "my cases"], { cwd });
    assert.equal(status, 0, stdout);
    assert.match(stdout, /^my-case: variant \w+ is revision \w+\n0 errors, 0 warnings\n$/);
  });
}

test("each new host reproducer passes as it is", async () => {
  const cwd = scratch();
  const languages = ["c", "c++", "fortran"];
  for (const language of languages) await agent(["new", `in-${language}`, "--language", language], { cwd });
  const only = languages.flatMap((language) => ["--only", `in-${language}`]);
  const { results } = await agentJson(["run", "--reproducers", ".", ...only, "--cc", "gcc", "--flags=-O0"], { cwd });
  assert.deepEqual(results.map(({ outcome }) => outcome), ["pass", "pass", "pass"]);
});

test("new refuses what it cannot make, and touches nothing", async () => {
  const cwd = scratch({ "taken/main.c": "mine" });
  for (const [args, message] of [
    [["taken"], /taken already exists/],
    [["../out"], /cannot be an id/],
    [["My Case"], /cannot be an id/],
    [["qr-rank-fma"], /built-in/],
    [["a", "b"], /one id/],
    [[], /one id/],
    [["a", "--language", "cobol"], /'cobol' is not one of/],
  ]) {
    const { status, stderr } = await agent(["new", ...args], { cwd });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual(readdirSync(cwd), ["taken"]);
  assert.equal(readFileSync(join(cwd, "taken/main.c"), "utf8"), "mine");
});

const fortran = "program p\n  ! call culprit_check('old', 1)\n  CALL Culprit_Check( &\n 'other', 1)\nend\n";
const withMain = (text) => ({ files: { "main.c": text } });
const warnings = [
  [{ files: { "spare.c": "", "notes.txt": "" } }, /no variant lists "spare.c"/],
  [{ variant: { sources: ["main.c", "a.h"] }, files: { "a.h": "" } }, /"a.h" is neither compiled nor included/],
  [withMain('/* culprit_check_i32("answer", 1); */ // "answer"'), /no source seems to report the check "answer"/],
  [withMain(`${source}/*\n*/ culprit_check_i32 ("extra", '"');`), /^mine\/main.c:6: warning: .* no check "extra"/],
  [withMain(source.replace("i32", "u64")), /main.c:3: .* reported as u64, but variant host declares it as i32/],
  [{ variant: { sources: ["p.f90", "main.c"] }, files: { "p.f90": fortran } }, /p.f90:4: .* no check "other"/],
  [withMain(`${source}#pragma omp parallel`), /run on one thread/],
  [{ variant: { checks: [{ ...answer, derivation: undefined }] } }, /"answer" has no derivation/],
  [
    { ...withMain(source.replace("i32", "f32")), variant: { axes: ["fp"], checks: [{ ...answer, type: "f32" }] } },
    /no permit excuses the check "answer"/,
  ],
  [{ variant: { threads: [4] } }, /"threads" has no effect/],
  [{ variant: { axes: ["ptxas"] } }, /"ptxas" has no effect/],
  [{ variant: { compilers: ["gcc"], flag_sets: { clang: [["-O1"], ["-O2"]] } } }, /flag sets for clang/],
  [{ variant: { sources: ["main.c", "k.cu"] }, files: { "k.cu": "" } }, /CULPRIT_CUDA/],
  [{ variant: { flag_sets: { gfortran: [["-O1"]] } } }, /no compiler family is called "gfortran"/],
  [{ fields: { id: "yours" } }, /"yours" is not the folder's name/],
];
for (const [reproducer, message] of warnings) {
  test(`lint warns: ${message.source}`, async () => {
    const { status, stdout } = await lint(reproducer);
    assert.match(stdout, message);
    assert.match(stdout, /^0 errors, 1 warning$/m);
    assert.equal(status, 0);
  });
}

const errors = [
  [{ variant: { checks: [{ ...answer, want: "42" }] } }, /mine\/manifest.json: variants\[0\].checks\[0\].want: /],
  [{ files: { "manifest.json": "{\n,}" } }, /mine\/manifest.json: malformed JSON at line 2/],
  [{ files: { "main.c": `#include "a.h"\n${source}`, "a.h": "" } }, /main.c:1: error: add "a.h" to the sources/],
  [{ variant: { required_flags: ["-fplugin=x.so"] } }, /required_flags: the flag "-fplugin=x.so" is not/],
  [{ fields: { id: "qr-rank-fma" } }, /error: id: a built-in reproducer/],
];
for (const [reproducer, message] of errors) {
  test(`lint refuses: ${message.source}`, async () => {
    const { status, stdout } = await lint(reproducer);
    assert.match(stdout, message);
    assert.equal(status, 2);
  });
}

test("--strict fails on a warning", async () => {
  assert.equal((await lint({ variant: { threads: [4] }, args: ["--strict"] })).status, 2);
});

test("a name that the program puts together is not reported missing", async () => {
  const text = 'sprintf(name, "lane-%d", k); culprit_check_i32(name, 1); culprit_check_i32("lane-" N, 1);';
  const { stdout } = await lint({ ...withMain(text), variant: { checks: [{ ...answer, name: "lane-0" }] } });
  assert.match(stdout, /^0 errors, 0 warnings$/m);
});

test("a program judged by its output needs no checks, and uses its data files", async () => {
  const variant = { sources: ["main.c", "in.txt", "out.txt"], checks: [], input: "in.txt", expected_output: "out.txt" };
  const { stdout } = await lint({ variant, files: { "main.c": "int main(void) {}", "in.txt": "", "out.txt": "" } });
  assert.match(stdout, /^0 errors, 0 warnings$/m);
});

test("a broken folder does not hide the next, and two may not share an id", async () => {
  const good = { "manifest.json": manifest(), "main.c": source };
  const files = ["mine", "more"].flatMap((id) => Object.entries(good).map(([name, it]) => [`${id}/${name}`, it]));
  const { stdout } = await agent(["lint", "."], { cwd: scratch({ "broken/manifest.json": "", ...Object.fromEntries(files) }) });
  assert.match(stdout, /broken\/manifest.json: malformed JSON[^]*mine: variant host[^]*"mine" is also the id in .\/mine/);
});

test("files saved on Windows give the same output, revision included", async () => {
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const files = { "main.c": windows(source), "manifest.json": windows(JSON.stringify(manifest(), null, 2)) };
  assert.equal((await lint({ files })).stdout, (await lint()).stdout);
});

test("the revision ignores what editors trim, but no other edit", async () => {
  const output = async (text) => (await lint(withMain(text))).stdout;
  const clean = await output(source);
  assert.equal(await output(source.trimEnd()), clean);
  assert.equal(await output(`${source.replaceAll("\n", " \t\n")}\n  \n`), clean);
  assert.notEqual(await output(source.replace("  culprit", " culprit")), clean);
});

test("source that is cut off anywhere is read safely, and stays text in the terminal", async () => {
  const endings = ['"', '"\\', "'", "/*", "/* *", "//", "culprit_check_i32(", 'culprit_check_i32("\x1b[2J",'];
  const files = Object.fromEntries(endings.map((ending, i) => [`cut${i}.c`, ending]));
  const { status, stdout } = await lint({ files, variant: { sources: ["main.c", ...Object.keys(files)] } });
  assert.equal(status, 0);
  assert.match(stdout, /no check "\?\[2J"/);
});
