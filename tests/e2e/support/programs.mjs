// Runs the real agent and server for tests, each with a home folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../../..");
export const buildDir = resolve(root, process.env.CULPRIT_BUILD ?? "build");
/** Where scripts/install-* put what they unpack. */
export const toolchainsDir =
  process.env.CULPRIT_TOOLCHAINS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "culprit-toolchains");

const folders = [];
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A new folder, removed at exit, that holds the given files. An object is written as JSON. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "culprit-test-"));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** Starts a program. `done` gives {status, signal, stdout, stderr}; `output` fills as it runs. */
export function start(command, args, { home = scratch(), env = {}, input, ...options } = {}) {
  const child = spawn(command, args, {
    env: { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8", CULPRIT_NICE: "0", TSAN_OPTIONS: process.env.TSAN_OPTIONS, ...env },
    ...options,
  });
  const output = { stdout: "", stderr: "" };
  children.add(child);
  child.stdin.on("error", () => {}).end(input);
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  }
  const done = once(child, "close").then(([status, signal]) => {
    children.delete(child);
    if (/ERROR: \w+Sanitizer|WARNING: ThreadSanitizer|\.[ch]:\d+:\d+: runtime error/.test(output.stderr)) {
      throw new Error(`${command} failed under a sanitizer:\n${output.stderr}`);
    }
    return { status, signal, ...output };
  });
  return { child, output, done };
}

export const startAgent = (args, options) => start(join(buildDir, "culprit-agent"), args, options);

/** Runs the agent to its end. */
export const agent = (args, options) => startAgent(args, options).done;

/** Runs the agent with --json, and returns the document. It fails on exit status 2. */
export async function agentJson(args, options) {
  const { status, stdout, stderr } = await agent([...args, "--json"], options);
  if (status !== 0 && status !== 1) throw new Error(`the agent gave ${status}:\n${stderr}`);
  return JSON.parse(stdout);
}

/** Polls until `probe` gives something true, and returns it. */
export async function until(probe, what, limitMs = 120_000) {
  for (const end = Date.now() + limitMs; Date.now() < end; ) {
    const value = await probe();
    if (value) return value;
    await new Promise((wake) => setTimeout(wake, 25));
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Starts the server on loopback. Give the same `db` and `port` to start it again.
 * `under` is a command that sets something up and then becomes the server. */
export async function startServer({ db = join(scratch(), "culprit.db"), port = 0, args = [], under = [], ...options } = {}) {
  const listen = ["--db", db, "--listen", `127.0.0.1:${port}`];
  const [program, ...words] = [...under, join(buildDir, "culprit-server"), "serve", ...listen, ...args];
  const server = start(program, words, options);
  const url = await until(() => {
    if (server.child.exitCode !== null) throw new Error(`the server ended:\n${server.output.stderr}`);
    return /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(server.output.stdout)?.[0];
  }, "the server to listen");

  /** Gets JSON from a path under /api/v1. It fails unless the status is 200. */
  async function get(path) {
    const reply = await fetch(`${url}/api/v1${path}`);
    if (reply.status !== 200) throw new Error(`${path}: ${reply.status} ${await reply.text()}`);
    return reply.json();
  }

  /** Gets every item of a list. */
  async function all(path) {
    const items = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await get(cursor ? `${path}${path.includes("?") ? "&" : "?"}cursor=${encodeURIComponent(cursor)}` : path);
      items.push(...page.items);
      cursor = page.next;
    }
    return items;
  }

  function stop(signal = "SIGTERM") {
    server.child.kill(signal);
    return server.done;
  }

  return { ...server, url, port: Number(new URL(url).port), db, get, all, stop };
}

/** Runs one of the server's commands to its end. */
export const serverCommand = (args, options) => start(join(buildDir, "culprit-server"), args, options).done;

/** Runs an operator's command on a server's database, and returns what it prints. It must succeed. */
export async function operate({ db }, command, ...args) {
  const { status, stdout, stderr } = await serverCommand([command, "--db", db, ...args]);
  if (status !== 0) throw new Error(`${command} gave ${status}:\n${stdout}${stderr}`);
  return stdout.trim();
}
