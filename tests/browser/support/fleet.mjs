// A seeded, synthetic fleet: 60 toolchains and 100 flag sets, with three planted faults.
// Nothing here was measured. It is for seeing how pages hold up under many volunteers.
import assert from "node:assert/strict";

/** A generator of numbers from 0 up to 1. */
export function seeded(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Registers a volunteer, and returns the function that sends their reports. */
export async function volunteer(server) {
  const post = async (path, options) => {
    const reply = await fetch(`${server.url}/api/v1${path}`, { method: "POST", ...options });
    const text = await reply.text();
    assert.ok(reply.ok, `${path}: ${text}`);
    return JSON.parse(text);
  };
  const { token } = await post("/volunteers");
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  return (report) => post("/reports", { headers, body: JSON.stringify({ format: 1, ...report }) });
}

const words = (text) => text.split(" ");
const crossed = (...axes) =>
  axes.reduce((lists, axis) => lists.flatMap((list) => axis.map((item) => [...list, item])), [[]]);

const CPUS = [
  ["GenuineIntel", 6, 63, "Xeon E5-2680 v3", false],
  ["GenuineIntel", 6, 85, "Xeon Gold 6148", true],
  ["GenuineIntel", 6, 106, "Xeon Platinum 8358", true],
  ["GenuineIntel", 6, 143, "Xeon Platinum 8480+", true],
  ["GenuineIntel", 6, 151, "Core i7-12700K", false],
  ["AuthenticAMD", 23, 49, "EPYC 7742", false],
  ["AuthenticAMD", 25, 1, "EPYC 7763", false],
  ["AuthenticAMD", 25, 17, "EPYC 9654", true],
  ["AuthenticAMD", 26, 68, "Ryzen 9 9950X", true],
];
const GPUS = [
  { name: "NVIDIA A100-SXM4-80GB", compute_capability: "8.0", driver: "550.54.15" },
  { name: "NVIDIA H100 80GB HBM3", compute_capability: "9.0", driver: "570.86.10" },
];

const GCCS = words("8.5 9.3 9.5 10.3 10.5 11.1 11.3 11.4 12.1 12.2 12.4 13.2 13.3 14.1 15.2 16.1");
const tool = (family, version) => ({ family, version });
const TOOLCHAINS = [
  ...crossed(GCCS, words("2.31.1 2.40 2.44")).map(([version, as]) => ({
    compiler: tool("gcc", `${version}.0`),
    assembler: tool("gnu", as),
    linker: tool("bfd", as),
  })),
  ...words("11.1.0 12.0.1 13.0.1 14.0.6 15.0.7 16.0.6 17.0.6 18.1.8 19.1.7 20.1.8").map((v) => ({
    compiler: tool("clang", v),
    assembler: tool("llvm", v),
    linker: tool("lld", v),
  })),
  ...words("12.6.85 13.0.88").map((version) => ({ compiler: tool("nvcc", version) })),
];

const FLAG_SETS = crossed(
  words("-O0 -O1 -O2 -O3 -Os"),
  ["", ...words("haswell znver2 skylake-avx512 icelake-server").map((cpu) => `-march=${cpu}`)],
  ["", "-ffast-math", "-ffp-contract=off", "-flto"],
).map((flags) => flags.filter(Boolean));
const NVCC_FLAG_SETS = [[], ["-fmad=false"], ["--use_fast_math"]];

/** When each reproducer gives another value. */
const PLANTED = {
  "omp-gather-sum": ({ toolchain, flags, isa }) =>
    toolchain.assembler.version === "2.31.1" && flags.includes("-O3") && isa.includes("avx512vl"),
  "gcc-ivopts-null-base": ({ toolchain: { compiler }, flags }) =>
    compiler.family === "gcc" && /^1[1-4]/.test(compiler.version) && /-O[12s]/.test(flags[0]),
  "diff-of-products": ({ toolchain, flags, isa, permits }) =>
    permits.includes("contract") &&
    (toolchain.compiler.family === "nvcc" || (isa.includes("fma") && flags[0] !== "-O0")),
};

function resolved(flags) {
  const march = flags.find((flag) => flag.startsWith("-march="))?.slice(7);
  const isa = ["sse2", ...(march ? ["avx2", "fma"] : [])];
  if (/avx512|icelake/.test(march)) isa.push("avx512f", "avx512vl");
  const strict = flags.includes("-ffp-contract=off") || flags.includes("-fmad=false");
  const permits = strict ? [] : ["contract"];
  if (flags.includes("-ffast-math")) permits.push("reassociate");
  return { flags, march: march ?? "x86-64", isa, permits };
}

function run(id, variant, toolchain, flags, machine) {
  const build = resolved(flags);
  const result = { reproducer: id, variant: variant.name, revision: variant.revision, ...build };
  if (variant.name === "cuda") result.gpu = 0;
  if (!build.isa.every((feature) => machine.cpu.isa.includes(feature))) {
    return { ...result, outcome: "skipped", reason: "this CPU lacks avx512f" };
  }
  const faulty = PLANTED[id]({ toolchain, ...build });
  const checks = variant.checks.map(({ name, type, want, known }, index) => {
    const other = known.find(({ bits }) => bits !== want)?.bits ?? want.replace(/^0x../, "0x54");
    return { name, type, want, got: faulty && index === 0 ? other : want };
  });
  const fault = variant.checks[0].excused_by.length ? "differs" : "wrong";
  return { ...result, checks, outcome: faulty ? fault : "pass", runs: 1, passes: faulty ? 0 : 1 };
}

function makeMachine(number, pick, hasGpu) {
  const [vendor, family, model, brand, wide] = pick(CPUS);
  const isa = ["avx2", ...(wide ? ["avx512f", "avx512vl"] : []), "fma", "sse2"];
  return {
    id: `machine-${number}`,
    arch: "x86_64",
    cpu: { vendor, family, model, brand, stepping: 1, isa },
    os: pick(["Debian GNU/Linux 12", "Ubuntu 24.04", "Rocky Linux 8.10"]),
    virtualization: number % 97 === 3 ? "emulator" : pick(["none", "none", "vm", "container"]),
    gpus: hasGpu ? [pick(GPUS)] : [],
  };
}

/** Sends the fleet's reports. A machine has one toolchain, and tries `share` of the flag sets. */
export async function sendFleet(server, { machines = 500, share = 0.6, seed = 1 } = {}) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const reproducers = await Promise.all(
    Object.keys(PLANTED).map((id) => server.get(`/reproducers/${id}`)),
  );
  const senders = [];
  while (senders.length < 8) senders.push(await volunteer(server));

  for (let number = 0; number < machines; number++) {
    const toolchain = TOOLCHAINS[number % TOOLCHAINS.length];
    const cuda = toolchain.compiler.family === "nvcc";
    const machine = makeMachine(number, pick, cuda);
    const results = reproducers.flatMap(({ id, variants }) => {
      const variant = variants.find(({ name }) => name === (cuda ? "cuda" : "host"));
      const flagSets = cuda ? NVCC_FLAG_SETS : FLAG_SETS.filter(() => random() < share);
      return variant ? flagSets.map((flags) => run(id, variant, toolchain, flags, machine)) : [];
    });
    await pick(senders)({
      id: `report-${number}`,
      machine,
      toolchains: [toolchain],
      results: results.map((result, seq) => ({ ...result, seq, toolchain: 0 })),
    });
  }
}
