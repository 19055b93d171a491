import assert from "node:assert/strict";
import { suggest } from "../../cli/completions/suggest.ts";
import { buildProgram } from "../../cli/program.ts";

const program = buildProgram();

function complete(line) {
  const found = suggest(program, line.split(" "));
  return found === "files" ? found : found.map(({ value }) => value).join(" ");
}

Deno.test("a command, a flag or a value is completed from what was typed before it", () => {
  const cases = {
    "lis": "listen",
    "archive ex": "export",
    "--v": "--version",
    "listen --dms --eff": "--effort",
    "listen --effort ": "low medium high",
    "listen --effort=h": "--effort=high",
    "listen --effort =": "low medium high",
    "listen --effort = m": "medium",
    "listen --effort = low --de": "--detach",
    "listen --model ": "",
    "listen --account status --de": "--detach",
    "mcp --toolsets read,w": "read,web",
    "mcp --toolsets default,d": "default,downloads default,dm",
    "setup --use mo": "moderate",
    "setup --register codex,cu": "codex,cursor",
    "setup --workspace ": "files",
    "setup --workspace --y": "--yes",
    "archive export -o ": "files",
    "archive import a.json ": "files",
    "call --read-only discord_list_se": "discord_list_servers",
    "t3 ": "pair unpair",
    "t3 pair --c": "--command",
    "doctor --nonsense=": "",
    "superv": "",
    "comple": "completions",
  };
  assert.deepEqual(Object.fromEntries(Object.keys(cases).map((line) => [line, complete(line)])), cases);
});

Deno.test("every command and flag that the help shows is offered", () => {
  const check = (command, path) => {
    const help = command.createHelp();
    assert.equal(complete(`${path}--`), help.visibleOptions(command).map(({ long }) => long).join(" "));
    for (const one of help.visibleCommands(command).filter((one) => one.name() !== "help")) {
      assert.ok(complete(path).split(" ").includes(one.name()), path + one.name());
      check(one, `${path}${one.name()} `);
    }
  };
  check(program, "");
});
