// The sandboxed agent against ctest and against a bare loop, all on two jobs at a time.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { catalogueDir, manifests } from "../e2e/support/catalogue.mjs";
import { buildDir, scratch } from "../e2e/support/programs.mjs";
import { privateFolder } from "../e2e/support/reproducers.mjs";
import { seconds, timeBareLoop, timeCtest } from "./baselines.mjs";

function timeAgent(args, home) {
  const out = join(home, "report.json");
  const command = [join(buildDir, "culprit-agent"), "run", "--cc=gcc", "--jobs=2", "--no-diagnose", "--out", out];
  // The kernel's own high-water mark of the agent alone, sampled until it ends.
  const watch = '"$@" & while peak=$(grep -s VmHWM /proc/$!/status); do last=$peak; sleep 1; done; echo "$last" >&3';
  const env = { PATH: process.env.PATH, HOME: home };
  let peak;
  const time = seconds(() => {
    const argv = args.watched ? ["sh", "-c", watch, "sh", ...command] : command;
    peak = spawnSync(argv[0], [...argv.slice(1), ...args.list], { env, stdio: ["ignore", "ignore", "ignore", "pipe"] }).output[3];
  });
  return { time, peakMb: /\d+/.exec(peak)?.[0] / 1024, results: JSON.parse(readFileSync(out, "utf8")).results };
}

function compare(title, args, variantOf, rounds) {
  const best = { cold: Infinity, warm: Infinity, ctest: Infinity, bare: Infinity };
  let jobs, bare, cold;
  for (let round = 0; round < rounds; round++) {
    const home = scratch();
    cold = timeAgent(args, home);
    jobs = cold.results.filter((result) => result.runs).map((result) => ({ ...result, ...variantOf(result) }));
    bare = timeBareLoop(jobs);
    const times = { cold: cold.time, warm: timeAgent({ list: args.list }, home).time, ctest: timeCtest(jobs), bare: bare.time };
    for (const name in best) best[name] = Math.min(best[name], times[name]);
  }
  const ratio = (a, b) => `${(a / b).toFixed(2)}x`;
  console.log(`
${title}: ${jobs.length} builds, ${Math.round((100 * bare.distinct) / jobs.length)}% distinct programs, sandbox ${jobs[0].sandbox}, best of ${rounds}
  ctest -j2     ${best.ctest.toFixed(2)} s
  bare loop     ${best.bare.toFixed(2)} s
  agent, cold   ${best.cold.toFixed(2)} s   ${ratio(best.ctest, best.cold)} as fast as ctest, ${ratio(best.cold, best.bare)} the bare loop's time
  agent, warm   ${best.warm.toFixed(2)} s   ${ratio(best.ctest, best.warm)} as fast as ctest`);
  if (cold.peakMb) console.log(`  agent's peak resident memory: ${cold.peakMb.toFixed(1)} MB`);
}

function oneProgram(id) {
  const source = readFileSync(join(catalogueDir, id, "repro.c"), "utf8");
  const variant = { ...manifests.get(id).variants[0], sources: ["main.c"], flag_sets: undefined };
  const folder = privateFolder({ one: { ...variant, source } });
  const list = ["--reproducers", folder, "--only=one"];
  for (const level of ["-O0", "-O1", "-O2", "-O3", "-Os"]) {
    for (const target of ["x86-64", "nehalem", "sandybridge", "haswell", "skylake", "native"]) {
      for (const mode of ["", "-ffp-contract=off", "-ffast-math"]) list.push(`--flags=${level} -march=${target} ${mode}`);
    }
  }
  compare(`One 20-line program, ${id}`, { list }, () => ({ folder: join(folder, "one"), variant }), 7);
}

function catalogue() {
  const variantOf = ({ reproducer, variant }) => ({
    folder: join(catalogueDir, reproducer),
    variant: manifests.get(reproducer).variants.find(({ name }) => name === variant),
  });
  compare("The catalogue's default matrix under gcc", { list: [], watched: true }, variantOf, 1);
}

// The gain depends on how many of a program's builds are distinct, so one of each kind is shown.
const programs = () => ["fastmath-kahan", "ub-alias-checksum"].forEach((id) => oneProgram(id));
const parts = { programs, catalogue };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) parts[name]();
