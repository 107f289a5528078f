// What one client can take from the server, and what the others still get.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import { test } from "node:test";
import { NEXT, machine, withApi } from "./support/api.mjs";
import { operate, until } from "./support/programs.mjs";

const MIB = 1024 * 1024;
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));

function assertLater({ status, headers, json }, field) {
  assert.deepEqual([status, json.field], [429, field]);
  assert.match(headers.get("retry-after"), /^[1-9]\d*$/);
}

/** Gives the first reply that is not a success. */
const firstRefusal = (call) => until(async () => ((reply) => reply.status >= 400 && reply)(await call()), "a refusal");

/** A connection that has sent `text`. Its `heard` gathers the reply. */
async function hold(t, api, text = "") {
  const socket = Object.assign(net.connect(api.port, "127.0.0.1"), { heard: "" });
  t.after(() => socket.destroy());
  socket.on("error", () => {}).on("data", (bytes) => (socket.heard += bytes));
  await once(socket, "connect");
  await new Promise((sent) => socket.write(text, sent));
  return socket;
}

const upload = (token, size) =>
  `POST /api/v1/reports HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${token}\r\nContent-Length: ${size}\r\n\r\n`;

test("each address has its rate, and only a configured proxy can name another", async () => {
  const from = (api, address) => api.call("GET", "/factors", { headers: { "x-forwarded-for": address } });
  await withApi({ args: ["--address-requests", "5", "--trusted-proxy", "127.0.0.0/8"] }, async (api) => {
    let forged = 0;
    assertLater(await firstRefusal(() => from(api, `198.51.100.${++forged % 250}, 192.0.2.1`)), "address-requests");
    assert.ok((await times(3, (i) => from(api, `192.0.2.${i + 2}`))).some((reply) => reply.status === 200));
    await until(() => api.output.stderr.includes('"client":"192.0.2.1"'), "the log");
  });
  await withApi({ args: ["--address-requests", "5"] }, async (api) => {
    let forged = 0;
    assertLater(await firstRefusal(() => from(api, `192.0.2.${++forged % 250}`)), "address-requests");
    assert.ok(forged < 20);
  });
});

test("registrations, a token's requests and new factor values are rationed", () =>
  withApi({ args: ["--registrations", "2", "--token-requests", "8", "--new-values", "5"] }, async (api) => {
    const [{ token, volunteer }] = await times(2, () => api.succeed("POST", "/volunteers"));
    assertLater(await api.call("POST", "/volunteers"), "registrations");
    await api.succeed("POST", "/volunteers", { body: { invitation: await operate(api, "invite") } });

    const withFlags = (id, ...numbers) => api.report(id, numbers.map((number) => ({ flags: [`-DN=${number}`] })));
    await api.send(token, withFlags("a", 1, 2, 3, 4, 5, 6));
    assertLater(await api.call("POST", "/reports", { token, body: withFlags("b", 1, 7) }), "new-values");
    await api.send(token, withFlags("c", 1, 2));
    assert.deepEqual(await api.counts(), { pass: 8 });
    await operate(api, "trust", volunteer);
    assert.equal((await api.send(token, withFlags("b", 1, 7))).stored, 2);
    assert.deepEqual(await api.counts("flag=-DN=7"), { pass: 1 });

    assertLater(await firstRefusal(() => api.call("GET", "/volunteers/me", { token })), "token-requests");
    await operate(api, "verify");
  }));

test("500 nodes behind one address and token get everything in, under the default limits", () =>
  withApi({}, async (api) => {
    const token = await api.register();
    const report = (node) => api.report(`r${node}`, [{}, { flags: ["-O3"], got: NEXT }], { machine: machine(`node-${node}`) });
    await times(500, (node) => until(async () => {
      const reply = await api.call("POST", "/reports", { token, body: report(node) });
      // Only a machine too slow for the queue sees this.
      if (reply.status !== 200) assertLater(reply, "body");
      return reply.status === 200;
    }, "a node's upload"));
    const summary = await api.get("/summary");
    assert.deepEqual([summary.machines, summary.counts], [500, { pass: 500, wrong: 500 }]);
  }));

test("with 500 idle and slow connections held open, others are answered", (t) =>
  withApi({ args: ["--request-time", "1h"] }, async (api) => {
    const token = await api.register();
    const openings = ["", "GET /api/v1/sum", "GET / HTTP/1.1\r\nX-Slow: ", `${upload(token, 8 * MIB)}{`];
    const held = await times(500, (i) => hold(t, api, openings[i % openings.length]));
    const open = async () => Number(/^culprit_http_connections (\d+)/m.exec(await (await fetch(`${api.url}/metrics`)).text())[1]);
    await until(async () => (await open()) > 500, "the server to hold them all");
    await api.send(token, api.report("r", Array(500).fill({})));
    assert.deepEqual(await api.counts(), { pass: 500 });
    assert.ok(held.every((socket) => !socket.closed));
  }));

test("a request that drips is ended, though it is never idle", (t) =>
  withApi({ args: ["--request-time", "2s"] }, async (api) => {
    const openings = ["GET /", "GET / HTTP/1.1\r\nX-Slow: ", upload(await api.register(), MIB)];
    const held = await times(3, (i) => hold(t, api, openings[i]));
    await until(() => held.filter((socket) => !socket.closed).map((socket) => socket.write("x")).length === 0, "their end");
    assert.deepEqual(held.map((socket) => socket.heard), ["", "", ""]);
  }));

test("past the limit on connections a client is told so, or takes a stalled one's place", (t) =>
  withApi({ folder: null, args: ["--connections", "4", "--request-time", "1h"] }, async (api) => {
    const held = [];
    async function ask() {
      const socket = await hold(t, api, "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n");
      held.push(socket);
      return until(() => socket.heard || (socket.closed && "closed"), "a reply");
    }
    await until(async () => (await times(12, ask)).some((reply) => /^HTTP\/1.1 429 .*Retry-After: 1\r/s.test(reply)), "a refusal");
    const oneWasEnded = () => held.some((socket) => socket.closed && socket.heard.startsWith("HTTP/1.1 200"));
    await until(async () => (await ask()).startsWith("HTTP/1.1 200") && oneWasEnded(), "a stalled one's place");
  }));

test("oversized, nested and bloating bodies are refused unparsed", () =>
  // The sanitizer would keep freed memory, and hide how little is in use.
  withApi({ env: { ASAN_OPTIONS: "quarantine_size_mb=1" } }, async (api) => {
    const token = await api.register();
    const peakMib = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${api.child.pid}/status`, "utf8"))[1]) / 1024;
    const list = (item, size) => `[${`${item},`.repeat(size / (item.length + 1) - 2)}${item}]`;
    const before = peakMib();
    for (const [body, status, detail] of [
      [" ".repeat(24 * MIB), 413, /larger than/],
      ["[".repeat(8 * MIB), 400, /nested more than 32/],
      [`${"[".repeat(33)}${"]".repeat(33)}`, 400, /nested more than 32/],
      [list("{}", 8 * MIB), 413, /too many values/],
      [list("{}", MIB), 413, /too many values/],
      [list("0", 8 * MIB), 413, /too many values/],
    ]) {
      const reply = await api.call("POST", "/reports", { token, body });
      assert.equal(reply.status, status);
      assert.match(reply.json.detail, detail);
    }
    // Parsing the 8 MiB of empty objects would take 600 MiB.
    assert.ok(peakMib() - before < 200, `${peakMib() - before} MiB`);

    const isa = Array.from({ length: 40 }, (_, i) => `isa${i}`);
    assert.equal((await api.send(token, api.report("largest", Array(5000).fill({ isa })))).stored, 5000);
  }));

test("one address's unfinished bodies fill only its share of memory", (t) =>
  withApi({ args: ["--trusted-proxy", "127.0.0.1", "--request-time", "1h"] }, async (api) => {
    const token = await api.register();
    const send = (address, size) =>
      api.call("POST", "/reports", { token, body: JSON.stringify(api.report("r", [{}])).padEnd(size), headers: { "x-forwarded-for": address } });
    const held = await times(4, () => hold(t, api, upload(token, 8 * MIB) + " ".repeat(7.5 * MIB)));
    assertLater(await firstRefusal(async () => {
      // One of those held may have been the one refused, and have given its room back.
      held.push(await hold(t, api, upload(token, 8 * MIB) + " ".repeat(4 * MIB)));
      return send("127.0.0.1", 6 * MIB);
    }), "body");
    assert.equal((await send("127.0.0.1", 0)).status, 200);
    assert.ok([await send("192.0.2.1", 6 * MIB), await send("192.0.2.2", 6 * MIB)].some((reply) => reply.status === 200));
    for (const socket of held) socket.destroy();
    await until(async () => (await send("127.0.0.1", 6 * MIB)).status === 200, "the room to come back");

    const twice = await hold(t, api, upload(token, "1\r\nContent-Length: 2"));
    assert.match(await until(() => twice.heard, "a reply"), /^HTTP\/1.1 400/);
  }));

test("a query that its deadline cuts short gives an error, and never part of an answer", async () => {
  const paths = ["/summary", "/facets", "/reproducers", "/reproducers/sample/values", "/matrix?rows=flag&columns=machine", "/reports/r", "/results?limit=50", "/results/1/nearest-pass"];
  const whole = await withApi({}, async (api) => {
    await api.send(await api.register(), api.report("r", Array.from({ length: 1000 }, (_, i) => ({ flags: [`-DN=${i}`], got: i % 2 ? undefined : NEXT }))));
    return { db: api.db, matrix: await api.get(paths[4]), folder: api.folder };
  });
  await withApi({ db: whole.db, folder: null, args: ["--query-time", "0.001s", "--reproducers", whole.folder] }, async (api) => {
    for (const path of paths) {
      const { status, json } = await api.call("GET", path);
      if (status !== 200) assert.deepEqual([status, json.field], [503, "query-time"]);
      else if (path === paths[4]) assert.deepEqual(json, whole.matrix);
    }
  });
});
