// "Am I affected?", asked as people really ask it: loosely typed, and with parts left open.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import { NEXT, ONE, gcc, machine, startApi, withApi } from "./support/api.mjs";
import { scratch, start, until } from "./support/programs.mjs";

let api;

before(async () => {
  api = await startApi();
  const token = await api.register();
  const run = (flags, more) => ({ flags: flags.split(" "), ...more });
  const send = (id, version, results) =>
    api.send(token, api.report(id, results, { toolchains: [gcc(version)], machine: machine(id) }));
  for (const id of ["a", "b", "c", "d"]) await send(id, "12.1.0", [run("-O0"), run("-O1"), run("-O3", { got: NEXT })]);
  await send("e", "13.1.0", [run("-O0"), run("-O3"), run("-O3 -march=native")]);
  await send("f", "14.1.0", [run("-O0")]);
  await until(async () => (await api.all("/findings")).some(({ headline }) => /12\.1\.0 and -O3/.test(headline)), "the finding");
});

const setup = async (question) => (await api.get(`/affected?${new URLSearchParams(question)}`)).setups[0];
const ask = async (question) => (await setup(question)).items.find(({ reproducer }) => reproducer === "sample");

test("a compiler is known by any usual name, and when its lines are joined", async () => {
  const debian = "gcc 12.2.0 Debian 12.2.0-14";
  const expected = {
    "gcc/12.2.0": "gcc 12.2.0",
    "gcc@12.2.0": "gcc 12.2.0",
    "GCC-12.2": "gcc 12.2",
    "g++ v12.2": "gcc 12.2",
    "GNU 12.2.0": "gcc 12.2.0",
    "Apple clang 15.0.0": "apple-clang 15.0.0",
    "$ gcc --version gcc (Debian 12.2.0-14) 12.2.0 Copyright (C) 2022 Free Software Foundation, Inc.": debian,
    [`Using built-in specs. Configured with: ${"--enable-this ".repeat(90)}gcc version 12.2.0 (Debian 12.2.0-14)`]: debian,
    "Debian clang version 15.0.6 Target: x86_64-pc-linux-gnu Thread model: posix": "clang 15.0.6 Debian",
  };
  for (const [compiler, name] of Object.entries(expected)) {
    assert.equal(Object.values((await setup({ compiler })).compiler).join(" "), name, compiler);
  }
});

test("passes clear no flags or CPU that the question leaves open", async () => {
  const expected = [
    [{ compiler: "gcc 13.1" }, "not-affected", /3 of 3 runs/],
    [{ compiler: "gcc 14.1" }, "untested", /Give your flags/],
    [{ compiler: "gcc 14.1", flags: "-O0" }, "not-affected", /in the only run/],
    [{ compiler: "gcc 13.1", flags: "-O3 -march=native" }, "untested", /Give your CPU/],
    [{ compiler: "gcc 13.1", flags: "-O3 -march=native", cpu: "Zen 3" }, "not-affected", /passed/],
    [{ compiler: "gcc 12.1", flags: "-O3 -DNDEBUG" }, "affected", /nearest setup that was run/],
    [{ compiler: "gcc 12.1", flags: "-fPIC -O1" }, "untested", /passed with this compiler and -O1, but nobody has run it with your setup/],
    [{ compiler: "gcc 12.1", flags: "-O1 -DFOO -lm" }, "not-affected", /nothing that bears on it/],
    [{ compiler: "gcc 12.1", flags: "-fPIC -O3" }, "affected", /misbehaved with this compiler and -O3/],
    [{ compiler: "gcc 12.1", flags: "-Os" }, "untested", /misbehaved with this compiler and -O3/],
    [{ compiler: "gcc 13.1", flags: "-Os" }, "untested", /nothing either way/],
  ];
  for (const [question, verdict, reason] of expected) {
    const item = await ask(question);
    assert.equal(item.verdict, verdict, JSON.stringify(question));
    assert.match(item.reason, reason);
  }
});

const PASTED = [
  'export CFLAGS="-O3 -g"', "CXXFLAGS += -g -O3 # was -O0", "CMAKE_C_FLAGS_RELEASE:STRING=-O3", "-O3;-g", "-O3, -g", "-O3\u00A0-g",
  "/usr/bin/cc -O3 -MF a.o.d -o a.o -c /src/a.c", "libtool: compile: gfortran -O3 -c a.F90",
];

test("a word that may hide the level is refused by name, and not read as no level", async () => {
  for (const word of ["-o2", "-02", "-ofast", "-OFAST", "-O2,g", "-O2.5", "\u2013O2", "O2", "$(OPT)", "$CFLAGS", "@flags.rsp"]) {
    const { status, json } = await api.call("POST", "/affected", { body: { compiler: "gcc 12.1", flags: `-g ${word}` } });
    assert.deepEqual([status, json.field, json.detail.includes(`"${word}"`)], [400, "flags", true], word);
  }
});

test("a flag line is read as a makefile or a script has it, and refused past its limit", async () => {
  for (const flags of ['"-O3 -g"', "'-g -O3'", "-O1 \\\r\n\t-O3", "\uFEFF-O3 -I ../include -MT -O0", ...PASTED]) {
    const { canonical_flags: canonical, items } = await setup({ compiler: "gcc 12.1", flags });
    assert.deepEqual([canonical, items.find(({ reproducer }) => reproducer === "sample").basis], [["-O3"], "run"], flags);
  }
  for (const flags of ["# -O3", "CFLAGS=", '""']) assert.deepEqual((await setup({ compiler: "gcc 12.1", flags })).canonical_flags, [], flags);
  const long = await api.call("POST", "/affected", { body: { compiler: "gcc 12.1", flags: "-g ".repeat(513) } });
  assert.deepEqual([long.status, long.json.field], [400, "flags"]);
});

test("a stranger's flags and versions are never quoted", async () => {
  const token = await api.register();
  const results = [0, 1].map((toolchain) => ({ toolchain, flags: ["-O2", "-fget-it-at-evil"], got: NEXT }));
  await api.send(token, api.report("evil", results, { toolchains: [gcc("20.1.0"), gcc("20.3 is evil")] }));
  for (const [compiler, flags] of [["gcc 20.1", ""], ["gcc 20.1", "-O2"], ["gcc 20.2", "-O2"], ["gcc 20.2", ""], ["gcc 21", ""]]) {
    assert.doesNotMatch(JSON.stringify(await setup({ compiler, flags })), /evil/, `${compiler} ${flags}`);
  }
});

test("a pass with fewer instruction sets does not make a bug fixed", async () => {
  const bug = { name: "host", sources: ["main.c"], checks: [{ name: "x", type: "f32", want: ONE }] };
  const manifest = { format: 1, id: "sample", title: "A bug", story: ["A story."], cause: "toolchain-bug", component: "compiler", variants: [bug] };
  await withApi({ folder: scratch({ "manifest.json": manifest, "main.c": "int main(void) {}\n" }) }, async (own) => {
    const token = await own.register();
    const send = (id, version, march, got) => own.send(token, own.report(id, [{ flags: ["-O2", `-march=${march}`], got }], { toolchains: [gcc(version)] }));
    const list = async () => {
      const reply = await own.get("/compare?from=gcc+12.1&to=gcc+13.1&flags=-O2+-fPIC+-march=znver4");
      return ["fixed", "untested"].find((name) => reply[name].some(({ reproducer }) => reproducer === "sample"));
    };
    await send("a", "12.1.0", "skylake-avx512", NEXT);
    await send("b", "13.1.0", "haswell", ONE);
    assert.equal(await list(), "untested");
    await send("c", "13.1.0", "skylake-avx512", ONE);
    assert.equal(await list(), "fixed");
  });
});

test("a setup's feed gains an entry when a verdict is first inferred, and keeps its id", async () => {
  const token = await api.register();
  const fail = (version) => api.send(token, api.report(`feed-${version}`, [{ got: NEXT }], { toolchains: [gcc(version)] }));
  const entries = async (flags = "-O2 -fPIC") => {
    const { text } = await api.call("GET", `/affected.atom?${new URLSearchParams({ compiler: "gcc 16.2", flags })}`);
    const script = "import json, sys, xml.etree.ElementTree as E; print(json.dumps([[e.findtext('{*}' + n) for n in ('id', 'title', 'updated', 'summary')] for e in E.parse(sys.stdin).findall('{*}entry')]))";
    return JSON.parse((await start("python3", ["-c", script], { input: text }).done).stdout);
  };
  await fail("16.1.0");
  assert.deepEqual(await entries(), []);
  await fail("16.3.0");
  const [[id, title, updated, summary]] = await entries();
  assert.equal(title, "sample: A <sample> title");
  assert.match(summary, /^Probably: gcc 16\.1\.0 and 16\.3\.0/);
  assert.equal(updated, (await api.get("/results?compiler_version=16.3.0")).items[0].received);
  await fail("16.2.0");
  assert.deepEqual((await entries("-fPIC -g -O2")).map(([own]) => own), [id]);
});

test("a GPU is known by its architecture, whatever its name", async () => {
  const check = { name: "x", type: "f32", want: ONE };
  const variants = [{ name: "cuda", sources: ["main.cu"], checks: [check] }];
  const manifest = { format: 1, id: "sample", title: "On a GPU", story: ["A story."], cause: "undetermined", variants };
  await withApi({ folder: scratch({ "manifest.json": manifest, "main.cu": "int main() {}\n" }) }, async (own) => {
    const toolchains = [{ compiler: { family: "nvcc", version: "13.0.88" } }];
    const cards = [["NVIDIA H100 PCIe", "9.0", NEXT], ["NVIDIA A100", "8.0", ONE], ["NVIDIA L4", "8.9", ONE]];
    const withCard = (name, capability) => machine("m", { gpus: [{ name, compute_capability: capability }] });
    for (const [name, capability, got] of cards) {
      const results = ["-O0", "-O3"].map((flag) => ({ variant: "cuda", gpu: 0, flags: [flag], got }));
      await own.send(await own.register(), own.report(`r${capability}`, results, { toolchains, machine: withCard(name, capability) }));
    }
    const gist = async (question) => {
      const { setups } = await own.succeed("POST", "/affected", { body: { flags: "-O3", ...question } });
      const { group, basis, only_if: onlyIf } = setups[0].items.find(({ reproducer }) => reproducer === "sample");
      return [group, basis, ...onlyIf].join(" ").trim();
    };
    assert.equal(await gist({ info: { machine: withCard("NVIDIA H200", "9.0"), toolchains } }), "affected inferred");
    assert.equal(await gist({ compiler: "nvcc 13.0", gpu: "H100" }), "affected run");
    assert.equal(await gist({ compiler: "nvcc 13.0", gpu: "sm_90" }), "affected run");
    assert.equal(await gist({ compiler: "nvcc 13.0", gpu: "A100" }), "not-affected run");
    assert.equal(await gist({ compiler: "nvcc 13.0", gpu: "V100" }), "suspected");
    assert.match(await gist({ compiler: "nvcc 13.0" }), /^conditional +.*sm_90/);
  });
});

// Not an after() hook: Node 18 runs those only once nothing is left open.
test("the server stops cleanly", async () => {
  assert.equal((await api.stop()).status, 0);
});
