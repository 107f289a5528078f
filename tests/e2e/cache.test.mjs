// A reply that the server kept is always the one that it would make anew.
import assert from "node:assert/strict";
import { test } from "node:test";
import { NEXT, withApi } from "./support/api.mjs";
import { operate } from "./support/programs.mjs";

const PATHS = ["/summary", "/results", "/reproducers", "/reports", "/matrix?rows=flags&columns=outcome"];

test("kept replies follow uploads, quarantine and deletion, in either encoding", () =>
  withApi({}, async (api) => {
    const { token, volunteer } = await api.succeed("POST", "/volunteers");
    const steps = [
      [0, () => {}],
      [1, () => api.send(token, api.report("a", [{}]))],
      [3, () => api.send(token, api.report("b", [{ got: NEXT }, { flags: ["-O3"] }]))],
      [0, () => operate(api, "quarantine", volunteer)],
      [3, () => operate(api, "release", volunteer)],
      [0, () => api.succeed("DELETE", "/volunteers/me", { token })],
    ];
    const read = async (path, headers) => {
      const reply = await api.call("GET", path, { headers });
      return [reply.text, reply.headers.get("etag"), reply.headers.get("content-encoding")];
    };

    for (const [results, step] of steps) {
      await step();
      assert.equal((await api.get("/summary")).results, results);
      for (const path of PATHS) {
        for (const headers of [{ "accept-encoding": "gzip" }, { "accept-encoding": "identity" }]) {
          const [first, second] = [await read(path, headers), await read(path, headers)];
          const fresh = await read(path, { ...headers, "cache-control": "no-cache" });
          assert.deepEqual([first, second], [fresh, fresh], path);
        }
      }
    }
  }));
