// Who is believed, and what operators and volunteers can do about it.
import assert from "node:assert/strict";
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NEXT, ONE, gcc, machine, startApi, withApi } from "./support/api.mjs";
import { operate, scratch, serverCommand } from "./support/programs.mjs";

const toolchains = [gcc("12.1.0"), gcc("13.1.0")];

/** Sends results in which the toolchains at the `bad` positions are wrong. */
function witness(api, { token }, name, bad = [0]) {
  const results = ["-O1", "-O2", "-O3", "-Os"].flatMap((level) =>
    toolchains.map((_, toolchain) => ({ toolchain, flags: [level], got: bad.includes(toolchain) ? NEXT : ONE })),
  );
  return api.send(token, api.report(name, results, { toolchains, machine: machine(name) }));
}

async function newWitness(api, name, bad) {
  const volunteer = await api.succeed("POST", "/volunteers");
  await witness(api, volunteer, name, bad);
  return volunteer;
}

const findings = async (api) => (await api.get("/findings")).items;
const statuses = async (api) => (await findings(api)).map((finding) => finding.status);
const statusOf = async (api, token) => (await api.call("GET", "/volunteers/me", { token })).status;

test("trust confirms and disputes, and quarantine is at once and can be undone", () =>
  withApi({}, async (api) => {
    const [a, b] = [await newWitness(api, "a"), await newWitness(api, "b")];
    await operate(api, "trust", a.volunteer);
    assert.deepEqual(await statuses(api), ["unconfirmed"]);
    await operate(api, "trust", ` ${b.volunteer.toUpperCase()} `);
    const [{ id, status }] = await findings(api);
    assert.equal(status, "confirmed");

    const c = await newWitness(api, "c", []);
    await operate(api, "trust", c.volunteer);
    assert.deepEqual((await api.get("/findings?status=disputed")).items.map((finding) => finding.id), [id]);

    await operate(api, "quarantine", c.volunteer);
    await witness(api, c, "c2", []);
    assert.deepEqual(await statuses(api), ["confirmed"]);
    assert.deepEqual(await api.counts(), { pass: 8, wrong: 8 });
    await operate(api, "release", c.volunteer);
    assert.deepEqual(await api.counts(), { pass: 24, wrong: 8 });
    assert.deepEqual(await statuses(api), ["disputed"]);
    await operate(api, "distrust", c.volunteer);
    assert.deepEqual(await statuses(api), ["confirmed"]);

    assert.match(await operate(api, "remove", "machine", "c2"), /deleted: 8\./);
    assert.match(await operate(api, "remove", "volunteer", c.volunteer), /deleted: 8\./);
    assert.deepEqual(await api.counts(), { pass: 8, wrong: 8 });
    assert.match(await operate(api, "volunteers"), new RegExp(`${a.volunteer} .* 1 +8  trusted`));
    const log = JSON.parse(await operate(api, "actions", "--json"));
    assert.equal(log.map((entry) => entry.action).join(" "), "trust trust trust quarantine release distrust remove remove");
    assert.deepEqual(log[3].arguments, { volunteer: c.volunteer });
    assert.match(api.output.stderr, new RegExp(`"action":"quarantine".*${c.volunteer}`));
  }));

test("one trusted volunteer against another is a dispute, and the finding stays", () =>
  withApi({}, async (api) => {
    const [a, b] = [await newWitness(api, "a"), await newWitness(api, "b", [])];
    await operate(api, "trust", a.volunteer, b.volunteer);
    assert.deepEqual(await statuses(api), ["disputed"]);
  }));

test("fifty anonymous tokens neither confirm a finding, nor dispute or remove a confirmed one", async () => {
  const essence = ({ id, status, conditions }) => ({ id, status, conditions });
  for (const lie of [[], [1], [0, 1]]) {
    await withApi({ args: ["--machines-confirm"] }, async (api) => {
      const honest = [await newWitness(api, "a"), await newWitness(api, "b")].map((item) => item.volunteer);
      await operate(api, "trust", ...honest);
      const before = (await findings(api)).map(essence);
      assert.deepEqual(before.map((finding) => finding.status), ["confirmed"]);
      await Promise.all(Array.from({ length: 50 }, (_, i) => newWitness(api, `liar-${i}`, lie)));
      // An action returns only once the findings have caught up.
      await operate(api, "trust", honest[0]);
      assert.deepEqual((await findings(api)).filter((finding) => finding.status !== "unconfirmed").map(essence), before);
      await operate(api, "remove", "volunteer", ...honest);
      assert.deepEqual(await statuses(api), lie.length ? ["unconfirmed"] : []);
    });
  }
});

test("commands work while the server is down, and a lab can count machines", async () => {
  const folder = join(scratch(), "a-folder-whose-name-is-longer-than-a-socket-address-".repeat(3));
  mkdirSync(folder);
  const db = join(folder, "culprit.db");
  const api = await startApi({ db });
  const lab = await newWitness(api, "a");
  await witness(api, lab, "b");
  await operate(api, "distrust", lab.volunteer);
  const [{ id }] = await findings(api);
  assert.equal(statSync(`${db}.sock`).mode & 0o777, 0o600);
  await api.stop("SIGKILL");

  await operate(api, "trust", lab.volunteer);
  for (const [args, status] of [[[], "unconfirmed"], [["--machines-confirm"], "confirmed"]]) {
    await withApi({ db, args }, async (again) => {
      await operate(again, "release", lab.volunteer);
      assert.equal((await again.get(`/findings/${id}`)).status, status);
    });
  }
  for (const [args, message] of [
    [["trust", "--db", db, "nobody"], /there is no volunteer "nobody"/],
    [["trust", "--db", db], /name a volunteer/],
    [["remove", "--db", db, lab.volunteer], /say what to remove/],
    [["volunteers", "--db", `${db}-typo`], /cannot find the database/],
  ]) {
    const { status, stderr } = await serverCommand(args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

test("tokens are rotated and revoked, by their holder and by the operator", () =>
  withApi({}, async (api) => {
    const first = await newWitness(api, "a");
    const second = await api.succeed("POST", "/volunteers/me/token", first);
    assert.equal(second.volunteer, first.volunteer);
    assert.deepEqual([await statusOf(api, first.token), await statusOf(api, second.token)], [401, 200]);
    assert.equal((await witness(api, second, "a")).repeated, 8);

    await api.succeed("DELETE", "/volunteers/me/token", second);
    assert.equal((await api.call("POST", "/volunteers/me/token", second)).status, 403);
    const third = await operate(api, "rotate", first.volunteer);
    assert.deepEqual([await statusOf(api, second.token), await statusOf(api, third)], [401, 200]);
    await operate(api, "revoke", first.volunteer);
    assert.equal((await api.call("DELETE", "/volunteers/me", { token: third })).status, 403);
    assert.deepEqual(await api.counts(), { pass: 4, wrong: 4 });
    assert.ok(!`${api.output.stderr}${await operate(api, "actions")}`.includes(third));
  }));

test("an invitation lets in as many as it was made for, while it lasts", () =>
  withApi({ args: ["--registration", "invitation"] }, async (api) => {
    const register = (invitation) => api.call("POST", "/volunteers", { body: { invitation } });
    const expired = await operate(api, "invite", "--valid", "0.1s");
    for (const code of [undefined, "guess", expired]) {
      const { status, json } = await register(code);
      assert.deepEqual([status, json.field], [403, "invitation"]);
    }
    const code = await operate(api, "invite", "--uses", "2", "--trusted");
    const replies = await Promise.all([1, 2, 3, 4].map(() => register(`${code}\n`)));
    assert.deepEqual(replies.map((reply) => reply.status).sort(), [201, 201, 403, 403]);
    const invited = replies.find((reply) => reply.status === 201).json;
    assert.deepEqual(await api.succeed("GET", "/volunteers/me", invited), { volunteer: invited.volunteer, trusted: true });
  }));
