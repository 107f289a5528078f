// The one-file agent in a root that holds only glibc 2.28 and a compiler. scripts/test-dist runs this.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { root, scratch, start, startServer } from "../e2e/support/programs.mjs";

const { CULPRIT_DIST_GCC: gcc, CULPRIT_DIST_SYSROOT: sysroot } = process.env;
const compilerPrefix = resolve(gcc, "../..");
const RUN = ["run", "--cc", gcc, "--only", "qr-rank-fma", "--only", "omp-gather-sum", "--flags", "-O2"];

/** Runs the agent as an ordinary user of that system. `files` are its /etc. */
function oldSystemAgent(args, files = {}) {
  const etc = scratch({ hosts: "127.0.0.1 localhost\n", "nsswitch.conf": "hosts: files\n", ...files });
  return start("bwrap", [
    ...["--unshare-user", "--uid", "1000", "--gid", "1000", "--die-with-parent"],
    ...["--ro-bind", join(sysroot, "lib64"), "/lib64", "--symlink", "lib64", "/lib"],
    ...["--ro-bind", etc, "/etc", "--ro-bind", "/sys", "/sys", "--proc", "/proc", "--dev", "/dev"],
    ...["--tmpfs", "/tmp", "--tmpfs", "/home/user", "--setenv", "HOME", "/home/user"],
    ...["--ro-bind", compilerPrefix, compilerPrefix, "--chdir", "/"],
    ...["--ro-bind", join(root, "build/dist/culprit-agent"), "/culprit-agent", "/culprit-agent", ...args],
  ]).done;
}

function selfSigned(name) {
  const folder = scratch();
  const options = `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key -out cert -subj /CN=${name}`;
  execFileSync("openssl", [...options.split(" "), "-addext", `subjectAltName=DNS:${name}`], {
    cwd: folder,
    stdio: "ignore",
  });
  return { key: readFileSync(join(folder, "key")), cert: readFileSync(join(folder, "cert")) };
}

/** The real server, behind a proxy on loopback that speaks TLS with that certificate. */
async function secureServer(t, identity) {
  const server = await startServer();
  const proxy = createServer(identity, (incoming, reply) => {
    const { method, headers, url } = incoming;
    const onward = request(server.url + url, { method, headers }, (answer) => {
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    proxy.close();
    return server.stop();
  });
  return { ...server, args: ["--server", `https://localhost:${proxy.address().port}`, "--yes"] };
}

const redHatBundle = (cert) => ({ "pki/tls/certs/ca-bundle.crt": cert });

test("it completes a sandboxed run and an HTTPS upload", async (t) => {
  const identity = selfSigned("localhost");
  const server = await secureServer(t, identity);
  const { status, stdout, stderr } = await oldSystemAgent(
    [...RUN, ...server.args, "--json"],
    redHatBundle(identity.cert),
  );
  assert.equal(status, 0, stderr);

  const { results, toolchains } = JSON.parse(stdout);
  assert.equal(toolchains[0].libc.version, "2.28");
  assert.deepEqual(new Set(results.map((result) => result.reproducer)), new Set(["qr-rank-fma", "omp-gather-sum"]));
  for (const result of results) {
    assert.match(result.outcome, /^(pass|differs)$/, result.reason);
    assert.notEqual(result.sandbox, "none");
  }
  assert.equal((await server.all("/results")).length, results.length);
});

test("it sends nothing to a server that it cannot verify", async (t) => {
  const misnamed = selfSigned("elsewhere.invalid");
  for (const [identity, trusted] of [
    [selfSigned("localhost"), selfSigned("localhost")],
    [misnamed, misnamed],
  ]) {
    const server = await secureServer(t, identity);
    const { stderr } = await oldSystemAgent([...RUN, ...server.args], redHatBundle(trusted.cert));
    assert.match(stderr, /certificate/i);
    assert.deepEqual(await server.all("/results"), []);
  }
});
