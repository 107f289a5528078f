// Hostile reproducers against the real agent, as an ordinary user. Every target is a file, listener
// or process of this test's own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { buildDir, root, scratch, start } from "./support/programs.mjs";

const NOBODY = 65534;
const SECRET = "the-canary-sang-at-dawn";
const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
const unruly = readFileSync(join(root, "tests/fixtures/sandbox/unruly.c"));

/** A scratch folder that belongs to the user that the agent runs as. */
function owned(files) {
  const folder = scratch(files);
  if (user.uid) assert.equal(spawnSync("chown", ["-R", `${NOBODY}:${NOBODY}`, folder]).status, 0);
  return folder;
}

// That user may be unable to read the checkout.
const program = join(owned({}), "culprit-agent");
copyFileSync(join(buildDir, "culprit-agent"), program);
chmodSync(program, 0o755);

/** A folder with a reproducer for each case: the unruly program's arguments, or a whole source. */
function reproducers(cases) {
  const files = {};
  for (const [id, given] of Object.entries(cases)) {
    const whole = typeof given === "string";
    const variant = { name: "host", sources: ["main.c"], libraries: ["pthread"], timeout_s: 60 };
    files[`${id}/main.c`] = whole ? given : unruly;
    files[`${id}/manifest.json`] = {
      format: 1,
      id,
      title: id,
      story: ["It tries what it must not be able to do."],
      cause: "undetermined",
      variants: [whole ? variant : { ...variant, arguments: given }],
    };
  }
  return ["--reproducers", owned(files), ...Object.keys(cases).flatMap((id) => ["--only", id])];
}

async function agent(args, home) {
  const temporary = owned({});
  const ended = await start(program, args, { ...user, home, cwd: home, env: { TMPDIR: temporary } }).done;
  assert.deepEqual(readdirSync(temporary), []);
  return ended;
}

/** Runs the cases, and returns each one's result and all that the agent printed. */
async function run(level, cases, home, more = []) {
  const matrix = ["--cc", "/usr/bin/gcc", "--flags", "-O0", "--no-diagnose"];
  const args = ["run", "--sandbox", level, ...reproducers(cases), ...matrix, ...more, "--json"];
  const { status, stdout, stderr } = await agent(args, home);
  assert.equal(status, 0, stderr);
  const { results } = JSON.parse(stdout);
  for (const result of results) assert.equal(result.sandbox, level);
  return { results: Object.fromEntries(results.map((result) => [result.reproducer, result])), text: stdout + stderr };
}

/** Why the system itself cannot give that level, asked without the agent; false if it can. */
function lack(level) {
  const [command, ...args] = {
    landlock: ["/usr/bin/python3", "-c", "import ctypes; exit(ctypes.CDLL(None).syscall(444, 0, 0, 1) < 1)"],
    bubblewrap: ["bwrap", "--unshare-pid", "--bind", "/", "/", "--proc", "/proc", "true"],
  }[level];
  return spawnSync(command, args, { ...user, cwd: "/" }).status !== 0 && `this system gives a user no ${level}`;
}

/** A listener and a process of the agent's user, which both count what reaches them. */
async function targets(t) {
  const reached = { connections: 0 };
  const listener = createServer((socket) => {
    reached.connections++;
    socket.destroy();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const bystander = start("sleep", ["600"], { ...user, cwd: "/" });
  t.after(() => {
    listener.close();
    bystander.child.kill();
  });
  return { reached, port: String(listener.address().port), pid: String(bystander.child.pid) };
}

for (const level of ["landlock", "bubblewrap"]) {
  const skip = lack(level);

  test(`${level} stops reading, writing, connecting and signalling`, { skip }, async (t) => {
    const home = owned({ canary: `#error ${SECRET}\n` });
    const canary = join(home, "canary");
    const { reached, port, pid } = await targets(t);
    const attempts = {
      "read-canary": ["read", canary],
      "write-outside": ["write", join(home, "planted")],
      "reach-listener": ["tcp", port],
      "signal-bystander": ["signal", pid],
      "signal-test": ["signal", String(process.pid)],
    };
    const { results, text } = await run(
      level,
      {
        ...attempts,
        "write-inside": ["write", "own"],
        "include-canary": `#include "${canary}"\nint main(void) { return 0; }\n`,
        "embed-canary": `__asm__(".incbin \\"${canary}\\"");\nint main(void) { return 0; }\n`,
      },
      home,
    );

    assert.equal(results["write-inside"].outcome, "pass");
    for (const id of Object.keys(attempts)) {
      assert.equal(results[id].checks.find((check) => check.name === "exit").got, "0x00000001", id);
    }
    assert.equal(results["include-canary"].outcome, "build-error");
    assert.equal(results["embed-canary"].outcome, "build-error");
    assert.ok(!text.includes(SECRET));
    assert.ok(!existsSync(join(home, "planted")));
    assert.equal(reached.connections, 0);
  });

  test(`${level} stops a program at its limits, and accuses nobody`, { skip }, async () => {
    const reasons = { processes: /processes/, threads: /threads/, "many-files": /disk/, "one-file": /limit on/ };
    const acts = Object.fromEntries(Object.keys(reasons).map((act) => [act, [act]]));
    const home = owned({});
    const { results } = await run(level, acts, home, ["--disk-mb", "8"]);
    const { memory } = (await run(level, { memory: ["memory"] }, home, ["--memory-mb", "80"])).results;

    for (const [id, reason] of Object.entries(reasons)) {
      assert.equal(results[id].outcome, "skipped", id);
      assert.match(results[id].reason, reason);
    }
    assert.equal(memory.outcome, "skipped");
    assert.match(memory.reason, /program was stopped.*memory/);
  });
}

test("a compiler in ~/bin works, and opens no more of the home folder", { skip: lack("landlock") }, async () => {
  const home = owned({ "bin/gcc": '#!/bin/sh\nexec /usr/bin/gcc "$@"\n', "notes.h": `#error ${SECRET}\n` });
  chmodSync(join(home, "bin/gcc"), 0o755);
  const cases = { plain: ["exit", "0"], "include-notes": `#include "${home}/notes.h"\n` };
  const args = ["run", ...reproducers(cases), "--cc", join(home, "bin/gcc"), "--flags", "-O0", "--json"];
  const { stdout, stderr } = await agent(args, home);

  const outcomes = JSON.parse(stdout).results.map((result) => `${result.reproducer} ${result.outcome}`);
  assert.deepEqual(outcomes.sort(), ["include-notes build-error", "plain pass"]);
  assert.ok(!(stdout + stderr).includes(SECRET));
});

test("info shows the level, and says when files are not confined", { skip: lack("landlock") }, async () => {
  const home = owned({});
  const info = async (...args) => {
    const { stdout, stderr } = await agent(["info", "--cc", "/usr/bin/gcc", ...args], home);
    return stdout + stderr;
  };
  assert.match(await info(), /landlock/);
  assert.match(await info("--sandbox", "seccomp"), /Files are not confined/);
});
