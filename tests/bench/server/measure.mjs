// Takes the measurements on one database, over HTTP on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, copyFileSync, existsSync, openSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildDir, scratch, start, until } from "../../e2e/support/programs.mjs";
import { dashboardQueries } from "./queries.mjs";

const REPORT_RESULTS = 500;
const STEADY_RESULTS_PER_S = 1000;
const BURST_REPORTS = 200;
const BURST_CONNECTIONS = 2;
const REPEATED_PATH = "/api/v1/summary";
const REPEAT_MS = 3000;
export const QUIET_MS = 4000;
export const QUERY_HEADERS = { "Accept-Encoding": "gzip", "Cache-Control": "no-cache" };

const tools = join(buildDir, "bench-server");
export const tool = (...args) => Number(execFileSync(tools, args.map(String)));
export const note = (text) => console.error(`  ${text}`);
export const timed = async (work, began = performance.now()) => (await work(), performance.now() - began);

/** Waits for the whole reply, and gives its size. Any status but 200 ends the benchmark. */
export function send(port, path, { body, onPiece, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const asking = request({ host: "127.0.0.1", port, path, ...options }, (reply) => {
      let bytes = 0;
      reply.on("data", (piece) => {
        bytes += piece.length;
        onPiece?.(piece);
        if (reply.statusCode !== 200) reject(new Error(`${path}: ${reply.statusCode} ${piece}`));
      });
      reply.on("error", reject).on("end", () => resolve(bytes));
    });
    asking.on("error", reject).end(body);
  });
}

/** The server logs every request, as in production, and that goes to a file. */
export async function serve(fleet, db, suite) {
  const log = openSync(`${db}.log`, "w");
  const args = ["serve", "--db", db, "--listen", "127.0.0.1:0", "--reproducers", join(fleet, "reproducers")];
  if (suite) args.push("--reproducers", suite);
  const child = spawn(join(buildDir, "culprit-server"), args, { env: { CULPRIT_UNLIMITED: "1" }, stdio: ["ignore", "pipe", log] });
  const ended = once(child, "close");
  process.on("exit", () => child.kill("SIGKILL"));
  closeSync(log);
  const [line] = await Promise.race([once(child.stdout, "data"), ended]);
  if (!Buffer.isBuffer(line)) throw new Error(`the server ended: ${readFileSync(`${db}.log`, "utf8")}`);
  const url = String(line).trim();
  const proc = (name) => readFileSync(`/proc/${child.pid}/${name}`, "utf8");
  function threadMs(task) {
    try {
      return parseInt(proc(`task/${task}/schedstat`)) / 1e6;
    } catch {
      return 0; // Its connection has just closed.
    }
  }
  return {
    url,
    port: new URL(url).port,
    get: async (path) => (await fetch(`${url}/api/v1${path}`)).json(),
    peakMb: () => (Number(/VmHWM:\s*(\d+)/.exec(proc("status"))[1]) * 1024) / 1e6,
    cpuMs: () => readdirSync(`/proc/${child.pid}/task`).reduce((sum, task) => sum + threadMs(task), 0),
    stop: () => (child.kill(), ended),
  };
}

/** Until the rollups are built and the findings have caught up. */
export async function settle(server) {
  for (let before = -Infinity; server.cpuMs() - before > 20; await sleep(QUIET_MS)) before = server.cpuMs();
}

/** Some of the fleet's reports, as a file and each as its JSON with its volunteer's token. */
export function fleetReports(fleet, first, count) {
  const file = join(scratch(), "bodies");
  const tokens = readFileSync(join(fleet, "tokens"), "utf8").split("\n");
  const bytes = tool("bodies", fleet, first, count, file);
  const lines = readFileSync(file, "utf8").trimEnd().split("\n");
  return { file, bytes, reports: lines.map((line) => ({ token: tokens[parseInt(line)], body: line.slice(line.indexOf(" ") + 1) })) };
}

export function uploadOf({ token, body }) {
  const options = { method: "POST", headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" }, body: Buffer.from(body) };
  return (port) => send(port, "/api/v1/reports", options);
}

/** Reports that the database does not have yet, as a file and as functions that each upload one. */
function newReports(fleet, first, count) {
  const { file, bytes, reports } = fleetReports(fleet, first, count);
  return { file, uploads: reports.map(uploadOf), resultBytes: bytes / count / REPORT_RESULTS };
}

/** Asks every query in turn, round after round, for as long as the steady uploads last. */
export async function queryDuringIngest(server, uploads) {
  const queries = Object.entries(await dashboardQueries(server.get));
  const times = Object.fromEntries(queries.map(([name]) => [name, []]));
  const gapMs = (1000 * REPORT_RESULTS) / STEADY_RESULTS_PER_S;
  let uploading = true;

  async function ask() {
    while (uploading) {
      for (const [name, next] of queries) {
        const path = next();
        times[name].push({ path, ms: await timed(() => send(server.port, path, { headers: QUERY_HEADERS })) });
      }
    }
  }
  const sent = uploads.map((upload, i) => sleep((i + 1) * gapMs).then(() => upload(server.port)));
  await Promise.all([ask(), Promise.all(sent).finally(() => (uploading = false))]);
  return times;
}

async function ingestBurst(server, { file, uploads, resultBytes }) {
  const bare = tool("bare-ingest", file, join(scratch(), "bare.db"));
  const queue = [...uploads];
  const sender = async () => {
    while (queue.length) await queue.shift()(server.port);
  };
  const before = (await server.get("/summary")).results;
  const ms = await timed(() => Promise.all(Array.from({ length: BURST_CONNECTIONS }, sender)));
  const stored = (await server.get("/summary")).results - before;
  return { bare, server: (1000 * stored) / ms, resultBytes };
}

async function repeatedRead(server) {
  const file = join(scratch(), "reply");
  writeFileSync(file, Buffer.from(await (await fetch(server.url + REPEATED_PATH)).arrayBuffer()));
  const bare = start(tools, ["bare-serve", file]);
  const port = await until(() => parseInt(bare.output.stdout), "the bare server");
  const rate = (at) => tool("repeat-read", at, REPEATED_PATH, REPEAT_MS);
  const rates = { bare: rate(port), server: rate(server.port), bytes: statSync(file).size };
  bare.child.kill();
  await bare.done;
  return rates;
}

/** Reads the dump and the CSV of everything at once, each to its end. */
async function exportEverything(server) {
  const began = performance.now();
  async function read(path) {
    let lines = 0;
    const onPiece = (piece) => {
      for (let at = -1; (at = piece.indexOf(10, at + 1)) >= 0; ) lines++;
    };
    const bytes = await send(server.port, path, { onPiece });
    return { lines, bytes, s: (performance.now() - began) / 1000 };
  }
  const { results } = await server.get("/summary");
  const [dump, csv] = await Promise.all(["/api/v1/dump", "/api/v1/results?format=csv"].map(read));
  if (csv.lines !== results + 1 || dump.lines < csv.lines) {
    throw new Error(`${results} results gave ${csv.lines} lines of CSV and ${dump.lines} of the dump`);
  }
  return { dump, csv };
}

/** Fills the fleet's folder unless that is done, and measures a copy of its database. */
export async function measure(fleet, results, { whole, queryS }) {
  const db = join(scratch(), "culprit.db");
  const figures = { results };

  if (!existsSync(join(fleet, "filled"))) {
    rmSync(fleet, { recursive: true, force: true });
    note(`filled ${results} results in ${Math.round(tool("fill", fleet, results) / 1000)} s`);
    writeFileSync(join(fleet, "filled"), "");
  }
  copyFileSync(join(fleet, "culprit.db"), db);
  execFileSync("sync", [db]);
  const next = results / REPORT_RESULTS;
  const steady = newReports(fleet, next, (queryS * STEADY_RESULTS_PER_S) / REPORT_RESULTS);
  const burst = whole && newReports(fleet, next + steady.uploads.length, BURST_REPORTS);
  if (whole) figures.groupByMs = tool("group-by", db);

  let server;
  figures.startMs = await timed(async () => (server = await serve(fleet, db)).get("/summary"));
  note(`serving ${results} results`);
  await settle(server);
  figures.summary = await server.get("/summary");
  figures.findings = (await server.get("/findings?limit=1000")).items.length;
  if (whole) figures.repeated = await repeatedRead(server);
  note(`querying for ${queryS} s`);
  figures.times = await queryDuringIngest(server, steady.uploads);
  if (whole) figures.ingest = await ingestBurst(server, burst);
  if (whole) note("exporting everything");
  if (whole) figures.exported = await exportEverything(server);
  figures.peakMb = server.peakMb();
  const stored = (await server.get("/summary")).results;
  await server.stop();
  return { ...figures, diskBytes: statSync(db).size / stored };
}
