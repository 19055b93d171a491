// What programs can rely on. RECORD=1 adds what is new to interface.txt, and never takes a line away.
import assert from "node:assert/strict";
import * as z from "zod";
import { buildProgram } from "../../cli/program.ts";
import { settingsSchema } from "../../nova/launch/configuration.ts";
import { CATALOGUE } from "../../mcp/catalogue.ts";
import { ROUTES } from "../support/dashboard_routes.ts";
import { openDashboard } from "../support/dashboard.ts";

const FILE = new URL("interface.txt", import.meta.url);

/** A line for each type and value that is taken, and one for what an object has to have. */
function* schemaLines(
  path,
  { type, enum: values, const: only, anyOf = [], properties, required = [], items, additionalProperties: each },
) {
  for (const one of anyOf) yield* schemaLines(path, one);
  const taken = values ?? (only === undefined ? undefined : [only]);
  if (taken) yield* taken.map((value) => `${path} takes ${JSON.stringify(value)}`);
  else if (properties) yield `${path} needs ${required.toSorted().join(" ")}`.trim();
  else if (type && !items) yield `${path} takes any ${type}`;
  for (const [name, one] of Object.entries(properties ?? {})) yield* schemaLines(`${path}.${name}`, one);
  if (items) yield* schemaLines(`${path}[]`, items);
  if (each && typeof each === "object") yield* schemaLines(`${path}.*`, each);
}

const linesOf = (
  path,
  schema,
) => [...schemaLines(path, z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }))];

function* flagLines(command, path) {
  yield path;
  for (const { short, long } of command.options) yield* [short, long].filter(Boolean).map((flag) => `${path} ${flag}`);
  for (const one of command.createHelp().visibleCommands(command)) yield* flagLines(one, `${path} ${one.name()}`);
}

function* slashLines({ name, options = [] }, path) {
  const branches = options.filter(({ type }) => type <= 2);
  for (const branch of branches) yield* slashLines(branch, `${path}${name} `);
  if (branches.length > 0) return;
  yield `${path}${name} needs ${options.filter(({ required }) => required).map((one) => one.name).sort().join(" ")}`
    .trim();
  yield* options.map((one) => `${path}${name} ${one.name}:${one.type}`);
}

/** Needing less is no break. */
function stillHolds(line, now) {
  const [path, needed] = line.split(/ needs ?/);
  if (needed === undefined) return now.includes(line);
  return now.map((one) => one.split(/ needs ?/))
    .some(([other, needs]) =>
      other === path && needs?.split(" ").every((name) => !name || needed.split(" ").includes(name))
    );
}

Deno.test("no tool, argument, setting, flag, command or route has gone, or needs more than it did", async () => {
  await using nova = await openDashboard({
    settings: {
      calls: true,
      coding: { workspaces: [{ id: "app", root: "~/app" }] },
      generate: { baseUrl: "http://127.0.0.1:1", image: { model: "acme/pictures" }, video: {}, music: {} },
    },
    env: { OPENROUTER_API_KEY: "unused" },
    files: { "~/app/a.txt": "" },
    arrange: () => ({ workspaces: ["app"] }),
  });
  const now = [
    ...CATALOGUE.flatMap(({ name, input }) => linesOf(name, input)),
    ...linesOf("nova.json", settingsSchema("/")),
    ...flagLines(buildProgram(), "discord-nova"),
    ...[...nova.bot.commands, ...nova.server.commandsOf(nova.bot)].flatMap((
      one,
    ) => [...slashLines(one, one.type === 3 ? "menu " : "/")]),
    ...ROUTES,
  ];
  const read = () => Deno.readTextFileSync(FILE).split("\n").filter(Boolean);
  if (Deno.env.has("RECORD")) Deno.writeTextFileSync(FILE, `${[...new Set([...read(), ...now])].sort().join("\n")}\n`);
  const promised = read();
  assert.deepEqual(promised.filter((line) => !stillHolds(line, now)), [], "this would break someone's program");
  assert.deepEqual(now.filter((line) => !promised.includes(line)), [], "run this test with RECORD=1");
});
