// From one person's program to everyone's agents.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NEXT, sampleFolder, startApi, withApi } from "./support/api.mjs";
import { cpuFeatures } from "./support/catalogue.mjs";
import { agent, agentJson, operate, root, scratch, serverCommand, until } from "./support/programs.mjs";
import { asFile, caseFiles, newKey, signed } from "./support/signing.mjs";

const key = await newKey();
const withKey = ["--signing-key", key.file];
const propose = (api, token, files) => api.call("POST", "/proposals", { token, body: { format: 1, files } });

async function refused(args, cause) {
  const { status, stderr } = await serverCommand(args);
  assert.equal(status, 2);
  assert.match(stderr, cause);
}

const noFma = !cpuFeatures.has("fma") && "this CPU lacks x86 FMA";
const unconfined = /Files are not confined/.test((await agent(["info", "--cc=gcc"])).stdout) && "no sandbox confines files here";

test("a saved program is proposed, approved elsewhere, run by another agent and confirmed", { skip: noFma || unconfined }, () =>
  withApi({ folder: null }, async (api) => {
    const author = { home: scratch(), cwd: scratch({ "in.txt": "0.1\n" }) };
    const other = { home: scratch({ ".config/culprit/agent.conf": `server = ${api.url}\ncatalogue-key = ${key.public}\ncc = clang\n` }) };
    const flags = ["--flags=-O2", "--flags=-O2 -mfma", "--flags=-O2 -mfma -ffp-contract=off"];
    const program = join(root, "tests/fixtures/programs/fused.cpp");
    const tried = await agent(["try", program, "--cc=gcc", "--input=in.txt", "--arg=0.7", flags[1], "--save=residue"], author);
    assert.equal(tried.status, 1, tried.stderr);

    const offer = ["propose", "residue", "--server", api.url, "--cc=gcc", ...flags];
    assert.match((await agent(offer, author)).stderr, /fused\.cpp \([\d,]+ bytes\)[^]*give --yes/);
    assert.match(await operate(api, "proposals"), /No proposal waits/);
    const proposed = await agent([...offer, "--yes"], author);
    assert.equal(proposed.status, 0, proposed.stderr);
    const [link, id] = /http\S+\/proposals\/(\w+)/.exec(proposed.stdout);
    assert.equal((await fetch(link)).status, 200);
    assert.match(await operate(api, "proposals"), new RegExp(`${id} +pending[^]*2 pass, 1 differs`));

    // It is inert, and its results do not count.
    assert.deepEqual(await api.counts(), {});
    assert.equal((await api.call("GET", "/reproducers/residue")).status, 404);
    const runIt = ["run", "--yes", "--only=residue", "--no-diagnose", ...flags];
    assert.match((await agent(runIt, other)).stderr, /there is no reproducer 'residue'/);

    // The maintainer's machine has the key, and no database.
    const desk = ["--catalogue", join(scratch(), "catalogue.json")];
    const saved = asFile(await api.get(`/proposals/${id}`));
    assert.match((await serverCommand(["review", saved, ...desk])).stdout, /would add residue[^]*\+ +std::printf/);
    assert.equal((await serverCommand(["approve", saved, ...desk, ...withKey])).status, 0);
    await operate(api, "install", desk[1]);
    const { state, current } = await api.get(`/proposals/${id}`);
    assert.deepEqual([state, current], ["approved", true]);
    assert.deepEqual(await api.counts(), { pass: 2, differs: 1 });
    const statuses = async () => (await api.get("/findings?reproducer=residue")).items.map((finding) => finding.status);
    assert.deepEqual(await statuses(), ["unconfirmed"]);

    const report = await agentJson(runIt, other);
    assert.equal(report.toolchains[0].compiler.family, "clang");
    assert.deepEqual(await api.counts("compiler=clang"), { pass: 2, differs: 1 });
    await operate(api, "trust", ...JSON.parse(await operate(api, "volunteers", "--json")).map((volunteer) => volunteer.id));
    assert.deepEqual(await statuses(), ["confirmed"]);
    assert.match((await api.call("GET", "/findings.atom?reproducer=residue")).text, /<entry>/);
  }));

const lines = "// filler\n".repeat(25_000);
const headers = ["a.h", "b.h", "c.h", "d.h", "e.h"];
const badProposals = [
  [/too large|larger than/, caseFiles("bad", { source: lines + lines })],
  [/too large.*in all/, { ...caseFiles("bad", { variant: { sources: ["main.c", ...headers] } }), ...Object.fromEntries(headers.map((name) => [name, lines])) }],
  [/"\/tmp\/x.c" must be a plain name/, caseFiles("bad", { variant: { sources: ["/tmp/x.c"] } })],
  [/"..\/x.c" must be a plain name/, caseFiles("bad", { variant: { sources: ["../x.c"] } })],
  [/line 2 includes "\/tmp\/x.h" by an absolute/, caseFiles("bad", { source: '\n # include "/tmp/x.h"\n' })],
  [/includes "a\/..\/..\/x.h" by an absolute or parent/, caseFiles("bad", { source: "#include<a/../../x.h>\n" })],
  [/-fplugin=x/, caseFiles("bad", { variant: { required_flags: ["-fplugin=x"] } })],
  [/-Bbin/, caseFiles("bad", { variant: { flag_sets: { gcc: [["-Bbin"]] } } })],
];

test("a bad proposal is refused with its cause by agent and server, and nothing is compiled", () =>
  withApi({ folder: null }, async (api) => {
    const tools = scratch({ gcc: '#!/bin/sh\necho started >> "$0.log"\nexec gcc "$@"\n' });
    chmodSync(join(tools, "gcc"), 0o755);
    const linked = scratch({ "manifest.json": caseFiles("bad")["manifest.json"] });
    symlinkSync(join(scratch(caseFiles("bad")), "main.c"), join(linked, "main.c"));
    const folders = [
      ...badProposals.map(([cause, files]) => [cause, scratch(files)]),
      [/main.c is a link/, linked],
      [/not UTF-8/, scratch({ ...caseFiles("bad"), "main.c": Buffer.from("// \xe9\n", "latin1") })],
    ];
    for (const [cause, folder] of folders) {
      const { status, stderr } = await agent(["propose", folder, "--server", api.url, "--yes", "--cc", join(tools, "gcc"), "--sandbox=none"]);
      assert.equal(status, 2);
      assert.match(stderr, cause);
    }
    assert.ok(!existsSync(join(tools, "gcc.log")), "a compiler was started");

    const token = await api.register();
    for (const [cause, files] of [
      ...badProposals,
      [/not a link/, { ...caseFiles("bad"), "main.c": { link: "other.c" } }],
      [/absolute or parent/, { ...caseFiles("bad"), "../x.c": "" }],
      [/absolute or parent/, { ...caseFiles("bad"), "/tmp/x.c": "" }],
      [/does not use "spare.c"/, { ...caseFiles("bad"), "spare.c": "" }],
    ]) {
      const { status, json } = await propose(api, token, files);
      assert.equal(status, cause.source.startsWith("too large") ? 413 : 400);
      assert.match(json.detail, cause);
    }
    assert.equal((await propose(api, undefined, caseFiles("good"))).status, 401);
    assert.equal(await operate(api, "proposals", "--all", "--json"), "[]");
  }));

test("proposals are bounded, superseded, rejected and forgotten", () =>
  withApi({ folder: null }, async (api) => {
    const token = await api.register();
    const ids = [];
    for (let i = 0; i < 5; i++) ids.push((await propose(api, token, caseFiles(`case-${i}`))).json.id);
    assert.match((await propose(api, token, caseFiles("sixth"))).json.detail, /5 of your proposals wait/);
    const withEmpty = { ...caseFiles("case-4", { variant: { sources: ["main.c", "empty.h"] } }), "empty.h": "" };
    assert.equal((await propose(api, token, withEmpty)).json.files["empty.h"], "");
    const resaved = caseFiles("case-0", { source: "\ufeffint main(void) { return 0; }\r\n" });
    assert.equal((await propose(api, token, resaved)).json.id, ids[0]);

    const source = "// \x1b[2J \u202e \r\r x\nint main(void) { return 0; }\n";
    const { id } = (await propose(api, token, caseFiles("case-0", { source, manifest: { title: "a\u202eb" } }))).json;
    assert.equal((await api.get(`/proposals/${ids[0]}`)).state, "superseded");
    const shown = (await operate(api, "review", id)) + (await operate(api, "proposals"));
    assert.match(shown, /\\x1b\[2J \\xe2\\x80\\xae/);
    assert.doesNotMatch(shown, /[^ -~\n]/);

    await operate(api, "reject", ids[1], "--reason", "It shows nothing.");
    const rejected = (await propose(api, token, caseFiles("case-1"))).json;
    assert.deepEqual([rejected.state, rejected.reason, rejected.files], ["rejected", "It shows nothing.", null]);
    await refused(["approve", ids[1], "--db", api.db, ...withKey], /the proposal is rejected/);
    const swapped = asFile({ ...(await api.get(`/proposals/${id}`)), files: caseFiles("case-0") });
    await refused(["approve", swapped, "--db", api.db, ...withKey], /not the ones that were proposed/);

    let reply;
    for (let i = 0; i < 14; i++) reply = await propose(api, token, caseFiles("case-2", { manifest: { title: `Try ${i}` } }));
    assert.match(reply.json.detail, /20 proposals a day/);
    await api.succeed("DELETE", "/volunteers/me", { token });
    assert.equal((await api.call("GET", `/proposals/${id}`)).status, 404);
  }));

test("200 open proposals shut out the untrusted, until one is decided or its author quarantined", () =>
  withApi({ folder: null }, async (api) => {
    const offer = (token, id, title = "A case") => propose(api, token, caseFiles(id, { manifest: { title } }));
    const flood = await Promise.all(Array.from({ length: 41 }, () => api.register()));
    const replies = await Promise.all(flood.map(async (token, who) => {
      const own = [];
      for (let i = 0; i < 5; i++) own.push({ token, ...(await offer(token, `case-${who}-${i}`)) });
      return own;
    }));
    const taken = replies.flat().filter(({ status }) => status === 200);
    assert.equal(taken.length, 200);
    const stateOf = async ({ json }) => (await api.get(`/proposals/${json.id}`)).state;

    const late = await api.register();
    const refusal = await offer(late, "late");
    assert.equal(refusal.status, 409);
    assert.match(refusal.json.detail, /200 proposals wait/);
    const told = await agent(["propose", scratch(caseFiles("late")), "--server", api.url, "--yes", "--cc=gcc", "--flags=-O0"]);
    assert.equal(told.status, 2);
    assert.match(told.stderr, /200 proposals wait for the maintainer; try again later/);

    // To send one again, or to revise it, takes no more room: not even past the limit.
    const [first, second] = taken;
    assert.equal((await offer(first.token, first.json.reproducer)).json.id, first.json.id);
    const trusted = await api.succeed("POST", "/volunteers");
    await operate(api, "trust", trusted.volunteer);
    const welcome = await offer(trusted.token, "welcome");
    assert.equal(await stateOf(welcome), "pending");
    assert.equal(await stateOf(await offer(first.token, first.json.reproducer, "Revised")), "pending");
    assert.equal(await stateOf(first), "superseded");

    await operate(api, "reject", welcome.json.id, "--reason", "No.");
    assert.equal((await offer(late, "late")).status, 409);
    await operate(api, "reject", second.json.id, "--reason", "No.");
    assert.equal((await offer(late, "late")).status, 200);
    assert.equal((await offer(late, "later")).status, 409);
    await operate(api, "quarantine", first.json.volunteer);
    assert.equal((await offer(late, "later")).status, 200);
  }));

test("--dry-run prints the very proposal and results, and sends and keeps nothing", () =>
  withApi({ folder: null }, async (api) => {
    const home = scratch();
    const folder = scratch(caseFiles("preview"));
    const args = ["propose", join(folder, "manifest.json"), "--cc=gcc", "--flags=-O2", "--dry-run"];
    assert.equal((await agent(args, { home })).status, 0, "it needs no server");
    const { status, stdout, stderr } = await agent([...args, "--server", api.url], { home });
    assert.equal(status, 0, stderr);
    const [body, report] = stdout.split(/^(?=\{)/m).map((text) => JSON.parse(text));
    assert.deepEqual(body, { format: 1, report: report.id, files: caseFiles("preview") });
    assert.deepEqual(report.results.map((r) => [r.reproducer, r.outcome]), [["preview", "pass"]]);
    assert.doesNotMatch(stderr, /would go only/);
    assert.equal(await operate(api, "volunteers", "--json"), "[]");
    assert.ok(!existsSync(join(home, ".local/state/culprit/servers")));

    const token = await api.register();
    await api.send(token, report);
    assert.deepEqual((await api.succeed("POST", "/proposals", { token, body })).counts, { pass: 1 });

    const broken = await agent(["propose", scratch(caseFiles("broken", { source: "nonsense\n" })), ...args.slice(2)], { home });
    assert.deepEqual([broken.status, broken.stdout], [2, ""]);
    assert.match(broken.stderr, /nonsense[^]*no compiler here could build it/);
  }));

test("revisions, permits and retirement take effect at once, and last through a restart", async () => {
  let api = await startApi();
  const token = await api.register();
  const old = api.revision;
  const [other, spare] = [await newKey(), await newKey()];
  const findings = async () => (await api.get("/findings?reproducer=sample")).items.length;
  await api.send(token, api.report("r", [{}, { got: NEXT, flags: ["-O3"], permits: ["contract"] }]));
  await until(findings, "a finding");
  assert.deepEqual(await api.counts(), { pass: 1, differs: 1 });
  await operate(api, "publish", sampleFolder({ excusedBy: [] }), ...withKey);
  assert.deepEqual(await api.counts(), { pass: 1, wrong: 1 });

  const folder = sampleFolder({ excusedBy: [], source: "int main(void) { return 0; }\n// new\n" });
  const files = Object.fromEntries(["manifest.json", "main.c"].map((name) => [name, readFileSync(join(folder, name), "utf8")]));
  const { id } = (await propose(api, token, files)).json;
  assert.match(await operate(api, "review", id), /would replace sample[^]*afresh[^]*manifest.json \(unchanged\)[^]*\n +1 {3}int main.*\n +2 \+ \/\/ new$/);
  await refused(["approve", id, "--db", api.db, "--signing-key", other.file], /signed by another key/);
  await operate(api, "approve", id, ...withKey);
  await operate(api, "retire", "qr-rank-fma", ...withKey);
  for (const restart of [true, false]) {
    assert.deepEqual([await api.counts(), await findings()], [{}, 0]);
    assert.deepEqual((await api.get(`/reproducers/sample?revision=${old}`)).counts, { pass: 1, wrong: 1 });
    assert.equal((await api.get("/reproducers/qr-rank-fma")).retired, true);
    if (!restart) break;
    await api.stop();
    await operate(api, "renew", ...withKey, "--next-key", other.file);
    api = await startApi({ db: api.db });
  }

  const catalogue = await api.get("/catalogue");
  assert.equal(catalogue.key, other.public);
  const { stdout } = await agent(["list", "--catalogue-key", key.public, "--catalogue", asFile(catalogue)]);
  assert.ok(/^sample /m.test(stdout) && !stdout.includes("qr-rank-fma"));
  const install = (content) => ["install", asFile(content), "--db", api.db];
  await refused(install(signed(key, 9, [])), /signed by another key/);
  await refused(install(signed(other, 1, [])), /older than 4/);
  await refused(install(signed(other, 9, [], { expires: 1 })), /expired/);
  await refused(["retire", "no-such", "--db", api.db, "--signing-key", other.file], /no reproducer 'no-such'/);
  await operate(api, "install", asFile(signed(spare, 1, [])), "--start-over");
  assert.deepEqual([await api.counts(), await findings()], [{ pass: 1, differs: 1 }, 1]);
  assert.match(await operate(api, "actions"), /install .*"change": ?"retired qr-rank-fma"/);
  assert.equal((await api.stop()).status, 0);
});

test("signing on top of a file that is missing gives a warning", async () => {
  const renew = () => serverCommand(["renew", ...withKey, "--catalogue", "catalogue.json"], { cwd });
  const cwd = scratch();
  assert.match((await renew()).stderr, /Warning: there is no catalogue\.json/);
  const { stdout, stderr } = await renew();
  assert.match(stdout, /Catalogue 2:/);
  assert.doesNotMatch(stderr, /Warning/);
});

test("a key is never replaced, left readable or quoted", async () => {
  const { file } = await newKey();
  const renew = ["renew", "--signing-key", file, "--catalogue", join(scratch(), "catalogue.json")];
  await refused(["keygen", file], /exists/);
  writeFileSync(file, "secret-words");
  await refused(renew, /^(?!.*secret).*is not a key/);
  chmodSync(file, 0o644);
  await refused(renew, /chmod 600/);
});
