// The manual pages and completion scripts, as groff, bash and zsh read them, held against --help.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { buildDir, scratch, start } from "./support/programs.mjs";

async function output(command, args, options) {
  const { status, stdout, stderr } = await start(command, args, options).done;
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  return stdout;
}

const printed = (program, ...args) => output(join(buildDir, program), args);
const section = (help, title) => help.split(`\n${title}:\n`)[1].split("\n\n")[0].split("\n").map((line) => line.trim());

async function commandsOf(program) {
  const commands = [];
  for (const line of section(await printed(program, "--help"), "Commands")) {
    const name = line.split(" ")[0];
    const help = await printed(program, name, "--help");
    const options = section(help, "Options");
    const details = help.split("\nExamples:\n")[1].split("\n\n").slice(1, -1).map((paragraph) => paragraph.trim());
    commands.push({ name, options, flags: options.map((option) => option.split(" ")[0]), examples: section(help, "Examples"), details });
  }
  return commands;
}

const files = scratch({ "notes.txt": "", "new folder/a.c": "" });

/** What bash offers for the last of the words. */
async function bashOffers(script, ...words) {
  const ask = 'COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); "_$1"; printf "%s\\n" "${COMPREPLY[@]}"';
  const offers = await output("bash", ["--norc", "-c", `${script}\n${ask}`, "bash", ...words], { cwd: files });
  return offers.split("\n").filter(Boolean).sort();
}

/** What zsh offers at the end of the line. It completes only on a terminal, so one is typed into:
 * Ctrl-T inserts every offer, and the line is then run with `echo` before it. */
async function zshOffers(program, script, line) {
  const folder = scratch({
    [`_${program}`]: script,
    ".zshrc": `fpath=($ZDOTDIR $fpath); autoload compinit; compinit -u -D
      every() { _main_complete; compstate[insert]=all }
      zle -C every complete-word every; bindkey -e; bindkey '^T' every; PS1=READY`,
  });
  const typist = `zmodload zsh/zpty; zpty shell zsh -d -i; zpty -r shell screen '*READY*'
    zpty -w shell "$1"$'\\C-t\\C-a''>offers echo '$'\\C-e''; exit'; zpty -r shell >/dev/null`;
  await start("zsh", ["-fc", typist, "zsh", line], { cwd: folder, env: { TERM: "dumb", ZDOTDIR: folder } }).done;
  const typed = line.split(" ").length - 1;
  return readFileSync(join(folder, "offers"), "utf8").trim().split(/=?(?: +|$)/).filter(Boolean).slice(typed).sort();
}

for (const program of ["culprit-agent", "culprit-server"]) {
  const commands = await commandsOf(program);

  describe(program, () => {
    test("the manual page has every command, option, example and detail, ready to copy", async () => {
      const input = await printed(program, "--man");
      const page = await output("groff", ["-man", "-Tutf8", "-P-cbou", "-ww", "-rLL=500n"], { input });
      const parts = page.split(new RegExp(`^ {3}${program} `, "m")).slice(1);
      const flat = (text) => text.replace(/\s+/g, " ");

      assert.deepEqual(parts.map((part) => part.split(/\s/)[0]), commands.map(({ name }) => name));
      for (const [i, { options, examples, details }] of commands.entries()) {
        for (const line of [...options, ...examples, ...details]) assert.ok(flat(parts[i]).includes(flat(line)), line);
      }
    });

    test("the commands' summaries all start in one letter case", async () => {
      const lines = section(await printed(program, "--help"), "Commands");
      assert.equal(new Set(lines.map((line) => /^\S+ +[A-Z]/.test(line))).size, 1);
    });

    test("bash offers every command, and exactly its options", async () => {
      const script = await printed(program, "--completion", "bash");
      const names = commands.map(({ name }) => name);

      assert.deepEqual(await bashOffers(script, program, ""), ["--help", "--version", ...names].sort());
      for (const { name, flags } of commands) {
        assert.deepEqual(await bashOffers(script, program, name, "--"), ["--help", ...flags].sort());
      }
    });

    test("zsh offers every command, and exactly its options", async () => {
      const script = await printed(program, "--completion", "zsh");

      assert.deepEqual(await zshOffers(program, script, `${program} `), commands.map(({ name }) => name).sort());
      for (const { name, flags } of commands.slice(0, 3)) {
        assert.deepEqual(await zshOffers(program, script, `${program} ${name} --`), ["--help", ...flags].sort());
      }
      for (const { name, flags } of commands) {
        const part = script.split(`\n${name})\n`)[1].split(";;")[0];
        for (const flag of flags) assert.match(part, new RegExp(`${flag}=?\\[`));
      }
    });
  });
}

test("bash offers files, folders or nothing, as the option takes", async () => {
  const script = await printed("culprit-agent", "--completion", "bash");
  const offers = (...words) => bashOffers(script, "culprit-agent", ...words);

  assert.deepEqual(await offers("try", "n"), ["new folder", "notes.txt"]);
  assert.deepEqual(await offers("run", "--out", "=", "no"), ["notes.txt"]);
  assert.deepEqual(await offers("run", "--reproducers", ""), ["new folder"]);
  assert.deepEqual(await offers("try", "--flags", "-"), []);
  assert.ok((await offers("run", "--cc", "gc")).includes("gcc"));
});

test("a missing or unknown shell is refused", async () => {
  for (const shell of [[], ["fish"]]) {
    const { status, stdout, stderr } = await start(join(buildDir, "culprit-agent"), ["--completion", ...shell]).done;
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, /bash or zsh/);
  }
});
