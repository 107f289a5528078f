// Runs CUDA programs, as real nvcc builds them, on the stand-in GPU of tests/fixtures/gpu/.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { catalogueDir } from "../e2e/support/catalogue.mjs";
import { agent, agentJson, buildDir, root, scratch, start } from "../e2e/support/programs.mjs";

const fixtures = join(root, "tests/fixtures/gpu");

/** Each of its functions takes the stand-in's settings first. */
export function installStandIn(nvcc, folder = scratch()) {
  execFileSync(join(fixtures, "install"), [folder, nvcc]);
  const call = (settings, args) => {
    const lines = Object.entries({ capability: "9.0", ...settings }).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(join(folder, "lib/settings"), lines.join(""));
    writeFileSync(join(folder, "lib/starts"), "");
    const options = { home: join(folder, "home"), env: { LD_LIBRARY_PATH: join(folder, "lib") } };
    return agentJson([...args, "--cc", join(folder, "0/bin/nvcc")], options);
  };
  const targets = execFileSync(nvcc, ["--list-gpu-code"], { encoding: "utf8" }).match(/sm_\d+/g);
  return {
    nvcc,
    newest: targets.sort((a, b) => a.slice(3) - b.slice(3)).findLast((it) => !["sm_110", "sm_101"].includes(it)),
    call,
    run: async (settings, flags = "", more = []) =>
      (await call(settings, ["run", "--only", "signed-zero-add", "--no-diagnose", "--flags", flags, ...more])).results[0],
    async try(settings, program, flags) {
      // Without bubblewrap, compute-sanitizer runs only with no sandbox.
      const level = (await agent(["info", "--cc", "gcc", "--sandbox", "bubblewrap"])).status ? "none" : "auto";
      return call(settings, ["try", join(fixtures, "programs", program), "--flags", flags, "--sandbox", level]);
    },
  };
}

const ran = ({ outcome, gpu_target, gpu_jit }) => [outcome, gpu_target, gpu_jit];
const counted = ({ emitted }) =>
  emitted.filter(({ name }) => name === "float-add").map(({ target, level, count }) => `${target} ${level} ${count}`);

export const checks = {
  async "the driver's start-up is not the program's time"(gpu) {
    assert.equal((await gpu.run({ start_ms: 11000 })).outcome, "pass");
  },

  // The search for GPUs and the control are the first two starts.
  async "a driver that becomes slow or busy after the control is not blamed on the program"(gpu) {
    const none = ["--sandbox", "none"];
    const program = ["try", join(fixtures, "programs/shift.cu"), "--flags", "-O3", "--timeout", "1s", ...none];
    const expected = ["--expect", join(scratch({ expected: "7ffffffe\n" }), "expected")];
    const { results } = await gpu.call({ healthy_starts: 2, start_ms: 1500 }, [...program, ...expected]);
    assert.equal(results[0].outcome, "pass");
    const busy = await gpu.run({ healthy_starts: 2, start_error: 46 }, "", none);
    assert.deepEqual([busy.outcome, busy.reason], ["skipped", "the GPU is busy or unavailable (CUDA error 46, cudaErrorDevicesUnavailable)"]);
    const broken = await gpu.run({ kernel_error: 719, healthy_starts: 5, start_error: 999 }, "", none);
    assert.equal(broken.outcome, "skipped");
    assert.match(broken.reason, /no longer runs a known-good program/);
  },

  async "a kernel is built together with host code in C++ and C"(gpu) {
    const folder = scratch({
      "kernel.cu": `__global__ void twice(float *out, float x) { *out = 2 * x; }
float on_gpu(float x) {
  float *device, host;
  cudaMalloc(&device, sizeof host);
  twice<<<1, 1>>>(device, x);
  cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
  return host;
}
`,
      "main.cpp": '#include <cstdio>\nfloat on_gpu(float);\nextern "C" float input(void);\nint main() { std::printf("%g\\n", on_gpu(input())); }\n',
      "input.c": "float input(void) { int new = 21; return new; }\n",
      expected: "42\n",
    });
    const files = ["kernel.cu", "main.cpp", "input.c"].map((name) => join(folder, name));
    const { results } = await gpu.call({}, ["try", ...files, "--flags=-O3", "--sandbox=none", "--expect", join(folder, "expected")]);
    assert.deepEqual(results.map(({ outcome }) => outcome), ["pass"]);
  },

  async "a kernel's fault is a crash, and trouble with the card is skipped"(gpu) {
    const outcomes = { crash: [700, 710, 715, 716, 718, 719], skipped: [2, 214, 701, 702, 999] };
    for (const [outcome, codes] of Object.entries(outcomes)) {
      for (const code of codes) {
        const result = await gpu.run({ kernel_error: code });
        assert.equal(result.outcome, outcome, `error ${code}`);
        assert.match(result.reason, new RegExp(`CUDA error ${code}, cudaError`));
      }
    }
  },

  async "the code that runs and is counted is what the flags ask for"(gpu) {
    const native = await gpu.run({}, "-arch=native");
    assert.deepEqual([...ran(native), native.flags], ["pass", "sm_90", false, ["-arch=native"]]);
    assert.deepEqual(counted(native), ["sm_90 sass 1", "sm_90 ptx 1"]);
    for (const flags of ["-gencode arch=compute_80,code=compute_80", "-arch=sm_80"]) {
      const result = await gpu.run({}, flags);
      assert.deepEqual([ran(result), counted(result)], [["pass", "sm_80", true], ["sm_80 ptx 1"]], flags);
    }
    const sibling = await gpu.run({ capability: "8.6" }, "-arch=sm_80");
    assert.deepEqual([ran(sibling), counted(sibling)], [["pass", "sm_80", false], ["sm_80 sass 1", "sm_80 ptx 1"]]);
    const unfit = await gpu.run({}, "-gencode arch=compute_80,code=sm_80");
    assert.deepEqual([unfit.outcome, unfit.reason], ["skipped", "these flags build no code that runs on this sm_90 GPU"]);
    assert.deepEqual(counted(unfit), ["sm_80 sass 1", "sm_80 ptx 1"]);
  },

  async "a card that is newer than the toolkit gets PTX for the newest target"(gpu) {
    const result = await gpu.run({ capability: "15.0" });
    assert.deepEqual([ran(result), counted(result)], [["pass", gpu.newest, true], [`${gpu.newest} ptx 1`]]);
    assert.match((await gpu.run({ old_driver: 1 }, "-arch=sm_80")).reason, /driver is too old to compile/);
  },

  async "a diagnosis tells ptxas from the driver"(gpu) {
    const [ptxas] = (await gpu.try({ miscompile: "ptxas" }, "shift.cu", "-O3")).diagnoses;
    assert.deepEqual([ptxas.cause, ptxas.component, ptxas.workarounds[0]], ["toolchain-bug", "compiler", ["-Xptxas=-O0"]]);
    assert.match(ptxas.summary, /bug in the ptxas of nvcc/);
    const [driver] = (await gpu.try({ miscompile: "driver" }, "shift.cu", "-arch=sm_80")).diagnoses;
    assert.deepEqual([driver.cause, driver.component], ["toolchain-bug", "driver"]);
    assert.deepEqual(driver.workarounds[0], ["-gencode=arch=compute_80,code=sm_90"]);
    assert.match(driver.summary, /PTX compiler of the NVIDIA driver 550\.54\.15/);
    // Only a second toolkit could show that it is the front end.
    const [frontEnd] = (await gpu.try({ miscompile: "nvcc" }, "shift.cu", "-O3")).diagnoses;
    assert.equal(frontEnd.cause, "undetermined");
    assert.match(frontEnd.next_step, /another version of nvcc/);
  },

  async "the harness links against the real runtime, and passes on its error"({ nvcc }) {
    const folder = scratch();
    const env = { PATH: `${dirname(nvcc)}:${process.env.PATH}`, CULPRIT_CHECKS: "checks", CUDA_VISIBLE_DEVICES: "" };
    const wrap = /LINK_FLAG "(.*)"/.exec(readFileSync(join(root, "agent/runner/harness.h"), "utf8"))[1];
    execFileSync(nvcc, [join(fixtures, "programs/stray-write.cu"), join(catalogueDir, "cuda_exit.c"), wrap], { cwd: folder, env });
    execFileSync("./a.out", { cwd: folder, env });
    assert.match(readFileSync(join(folder, "checks"), "utf8"), /^CUDA error (35|100)\n/);
  },

  "every error of the toolkit's headers is classified"({ nvcc }) {
    const include = /INCLUDES="-I([^"]+)"/.exec(execFileSync("sh", ["-c", '"$0" --dryrun -E x.cu 2>&1 || true', nvcc], { encoding: "utf8" }))[1];
    const table = readFileSync(join(root, "agent/fingerprint/cuda_errors.c"), "utf8");
    const listed = (header, name) => [...readFileSync(join(include, header), "utf8").matchAll(new RegExp(`^ +(${name}\\w+) += +(\\d+)`, "gm"))];
    const runtime = listed("driver_types.h", "cudaError");
    assert.ok(runtime.length > 100);
    for (const [, name, code] of runtime) assert.match(table, new RegExp(`\\{${code},\\s+CUDA_\\w+,\\s+"${name}"`), name);
    for (const [, name, code] of listed("cuda.h", "CUDA_ERROR_")) assert.ok(table.includes(`{${code},`), name);
  },

  async "scripts/test-gpu passes, and says that it had a stand-in"({ nvcc }) {
    const args = ["--stand-in", "--quick", "--agent", join(buildDir, "culprit-agent"), "--cc", nvcc, scratch()];
    const { status, stdout, stderr } = await start(join(root, "scripts/test-gpu"), args).done;
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /0 checks failed.*STAND-IN/);
  },
};

export async function checkCuda({ path, tally }) {
  const gpu = installStandIn(path);
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check(gpu);
      tally.count("GPU checks passed");
    } catch (error) {
      tally.fault("GPU checks failed", `${name}: ${error.message}`, []);
    }
  }
}
