// A server whose one finding cannot tell the compiler from the assembler.
import { NEXT, ONE, gcc, machine } from "./api.mjs";
import { until } from "./programs.mjs";

export const OLD = gcc("8.5.0", "2.31.1");
export const NEW = gcc("12.2.0", "2.40");

/** Sends results in which `old` is wrong at -O3. Returns the token, once the questions are there. */
export async function sowDoubt(api, old = OLD) {
  const token = await api.register();
  const results = ["-O0", "-O1", "-O2", "-O3"].flatMap((level) =>
    [0, 1].map((toolchain) => ({ toolchain, flags: [level], got: level === "-O3" && !toolchain ? NEXT : ONE })),
  );
  await api.send(token, api.report("doubt", results, { toolchains: [old, NEW], machine: machine("first", { arch: "x86_64" }) }));
  await until(async () => (await api.get("/help-wanted")).items.length, "the open questions");
  return token;
}
