// Every input has a limit, and beyond it a refusal that states it.
import assert from "node:assert/strict";
import * as z from "zod";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { CATALOGUE } from "../../mcp/catalogue.ts";
import { tidyInput } from "../../mcp/input/tidy_input.ts";
import { readObject } from "../../nova/api/operation.ts";
import { MemoryFile } from "../../nova/features/memory/notes/memory_file.ts";
import { changesSchema, PAYLOADS } from "../../nova/features/schedules/definition/payloads.ts";
import { makeHome, startMcpProcess as startMcp } from "../support/product.ts";

const MIB = 2 ** 20;
const refusal = (message) => ({ name: "UserError", message });
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

/** Anchored, with no repeat that is open-ended. */
const SHORT_PATTERN = /^\^(?:(?!,\})[^*+|])*\$$/;

/** The paths in a schema that take a value of any size. */
function unbounded(name, schema) {
  // JSON Schema cannot say how large a free-form value may be, so each is offered a large one.
  const override = ({ zodSchema, jsonSchema }) => {
    jsonSchema.takesAnySize = z.safeParse(zodSchema, { key: "x".repeat(20_000) }).success;
  };
  const walk = (path, { type, anyOf, oneOf, properties = {}, items, pattern = "", ...rules }) => {
    const isOpen = rules.takesAnySize || (type === "array" && !rules.maxItems) ||
      (type === "string" && !rules.maxLength && !rules.enum && !rules.const && !SHORT_PATTERN.test(pattern));
    return [
      ...isOpen ? [path] : [],
      ...(anyOf ?? oneOf ?? []).flatMap((one) => walk(path, one)),
      ...items ? walk(`${path}[]`, items) : [],
      ...Object.entries(properties).flatMap(([key, one]) => walk(`${path}.${key}`, one)),
      ...rules.propertyNames ? [`${path}.*`] : [],
    ];
  };
  return walk(name, z.toJSONSchema(schema, { io: "input", unrepresentable: "any", override }));
}

Deno.test("no argument of a tool or a schedule takes text, a list or an object of any size", () => {
  const schemas = [
    ...CATALOGUE.map(({ name, input }) => [name, input]),
    ...Object.entries({ ...PAYLOADS, update: changesSchema(5) }),
  ];
  assert.deepEqual(schemas.flatMap(([name, schema]) => unbounded(name, schema)), []);

  const careless = z.strictObject({
    a: z.string().optional(),
    b: z.array(z.string().regex(/^\d+$/)).max(1),
    c: z.array(z.boolean()),
    d: z.looseObject({}),
  });
  assert.deepEqual(unbounded("x", careless), ["x.a", "x.b[]", "x.c", "x.d"]);
});

Deno.test("a call that is too large or too deep is refused with the limit, and the next one works", async () => {
  await using mcp = await startMcp();
  const files = (count, text) => Array.from({ length: count }, () => ({ name: "a.txt", text: text.repeat(MIB) }));
  const send = (input) => mcp.failure("discord_send_message", { channelId: "general", ...input });
  await assert.rejects(send({ files: files(33, "x") }), /A request may take 32 MiB/);
  assert.match((await send({ files: files(10, "é") })).message, /No bot token is set/);
  assert.match((await send({ stickerIds: Array(200_000).fill(0) })).message, /more than 100000 values/);
  assert.match((await send({ embeds: JSON.parse(nested(1000)) })).message, /more than 64 levels/);
});

Deno.test("null stands for no argument, except in a configuration, where it takes something away", () => {
  assert.deepEqual(
    tidyInput({ id: null, embeds: [{ title: "a", url: null }], configuration: { expiresAt: null } }, ""),
    { embeds: [{ title: "a" }], configuration: { expiresAt: null } },
  );
});

Deno.test("a file that a person writes is refused above 1 MiB, and JSON deeper than 64 levels", () => {
  const load = (name, text) => {
    const env = { DISCORD_ACCOUNTS_FILE: "~/bots.json", DISCORD_INSTRUCTIONS_DIR: "~" };
    using home = makeHome({ files: { "~/bots.json": '[{"id":"a","tokenEnv":"A"}]', [name]: text }, env });
    return loadConfiguration({}, home.env);
  };
  for (const name of ["nova.json", ".env", "~/bots.json", "~/mcp-server.md"]) {
    assert.throws(() => load(name, " ".repeat(MIB + 1)), refusal(/larger than 1 MiB/), name);
  }
  assert.equal(load("nova.json", '{"web": false}'.padStart(MIB)).settings.web, false);
  assert.match(load(".env", `A=a${" ".repeat(MIB - 10)}b`).credentials[0].problem, /has a space/);
  for (const name of ["nova.json", "~/bots.json"]) {
    assert.throws(() => load(name, nested(50_000)), refusal(/more than 64 levels/), name);
  }
});

Deno.test("typed JSON has a length and a depth, and any number of backticks is just not JSON", () => {
  assert.deepEqual(readObject(`\`\`\`json\n{"a": ${nested(63)}}\n\`\`\``), { a: JSON.parse(nested(63)) });
  assert.throws(() => readObject(`{"a": ${nested(64)}}`), refusal(/more than 64 levels/));
  assert.throws(() => readObject(" ".repeat(16_001)), refusal(/longer than 16000/));
  assert.throws(() => readObject(`${"`".repeat(15_999)}x`), refusal(/not valid JSON/));
});

Deno.test("a memory file that was edited to its limit is still read, and a larger one is refused", () => {
  using home = makeHome({ files: { "~/a-dm-1/memory.md": `- a${" ".repeat(MIB / 3)}b${".".repeat(MIB / 3)}c\n` } });
  const memory = new MemoryFile({ memoryFolder: home.path, accountId: "a" }, "1", {});
  assert.equal(memory.consolidate(), 0);
  assert.throws(() => memory.edit([{ after: { text: "x".repeat(MIB / 3) } }]), refusal(/full \(1 MiB\)/));
  Deno.writeTextFileSync(memory.path, "x".repeat(MIB + 1));
  assert.throws(() => memory.notes(), refusal(/up to 1 MiB/));
});
