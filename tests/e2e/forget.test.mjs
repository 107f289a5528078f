// `forget` and `token` once a token has been revoked or replaced, or the wrong machine is named.
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { agent, operate, scratch, startServer } from "./support/programs.mjs";
import { madeUpReport, reportFile, storedBatches } from "./support/uploads.mjs";

/** A server, and a volunteer who has sent it one result. */
async function volunteerFor(t) {
  const [server, home] = [await startServer(), scratch()];
  t.after(() => server.stop());
  const { revision } = (await server.get("/reproducers/qr-rank-fma")).variants[0];
  const run = (args, input) => agent([...args, "--server", server.url, "--yes"], { home, input });
  const submit = (id) => run(["submit", reportFile(madeUpReport(id, 1, { revision }))]);

  await submit("first");
  const { volunteer } = await server.get("/reports/first");
  const owners = async () => (await server.all("/results")).map((result) => result.volunteer);
  return { server, home, run, submit, volunteer, owners };
}

async function refused(running, ...messages) {
  const { status, stderr } = await running;
  assert.equal(status, 2, stderr);
  for (const message of messages) assert.match(stderr, message);
}

describe("forgetting", { concurrency: 2 }, () => {
  test("with a revoked token or no server, nothing is dropped, and the way on is named", async (t) => {
    const { server, home, run, submit, volunteer } = await volunteerFor(t);
    await operate(server, "revoke", volunteer);
    await submit("waits");

    await refused(run(["forget", "--all"]), /nothing was deleted.*revoked/, new RegExp(`remove volunteer ${volunteer}`));
    await refused(run(["forget", "--all", "--token=mistyped"]), /does not know the token/);
    await server.stop();
    await refused(run(["forget", "--all"]), /Nothing was deleted/);
    assert.equal(storedBatches(home).length, 1);

    await operate(server, "remove", "volunteer", volunteer);
    const again = await startServer({ db: server.db, port: server.port });
    t.after(() => again.stop());
    assert.equal((await run(["forget", "--all"])).status, 0);
    assert.deepEqual(storedBatches(home), []);
  });

  test("once a token is replaced, results wait for the new one, and stay one volunteer's", async (t) => {
    const { server, home, run, submit, volunteer, owners } = await volunteerFor(t);
    const token = await operate(server, "rotate", volunteer);

    await refused(submit("second"), new RegExp(`volunteer ${volunteer} has been replaced.*token --store`));
    await refused(run(["forget", "--all"]), /nothing was deleted.*has been replaced/);
    await refused(run(["token"]), /^(?!.*POST).*token --store/);
    await refused(run(["token", "--store"], "mistyped\n"), /does not know the token/);
    await refused(run(["token", "--store"], ""), /standard input must hold the token/);
    assert.equal(storedBatches(home).length, 1);

    assert.match((await run(["token", "--store"], `\ufeff ${token} \r\n\r\n`)).stdout, new RegExp(`stored[^]*Volunteer ${volunteer}`));
    assert.equal((await run(["submit"])).status, 0);
    assert.deepEqual(await owners(), [volunteer, volunteer]);
    await run(["token", "--rotate"]);
    const { status, stdout, stderr } = await run(["forget", "--all"]);
    assert.deepEqual([status, stderr, await owners()], [0, "", []]);
    assert.match(stdout, /Deleted 2 results/);
  });

  test("a replaced token that was stored without its volunteer's id is not passed over in silence", async (t) => {
    const { server, home, run, submit, volunteer, owners } = await volunteerFor(t);
    const servers = join(home, ".local/state/culprit/servers");
    rmSync(join(servers, readdirSync(servers)[0], "owner-1.json"));
    await operate(server, "rotate", volunteer);

    assert.match((await submit("second")).stderr, /for a new volunteer[^]*token --store/);
    await refused(run(["forget", "--all"]), /some results may still be at[^]*remove volunteer/);
    assert.deepEqual(await owners(), [volunteer]);
  });

  test("a machine with no results is an error that names --machine and --all", async (t) => {
    const { home, run, owners } = await volunteerFor(t);
    const hint = /--machine with the 'machine\.id'.*--all/;

    await refused(run(["forget"]), hint);
    await agent(["info", "--machine-id"], { home });
    await refused(run(["forget"]), hint);
    await refused(run(["forget", "--machine=mistyped"]), hint);
    assert.equal((await run(["forget", "--machine=machine-of-first"])).status, 0);
    assert.deepEqual(await owners(), []);
  });
});
