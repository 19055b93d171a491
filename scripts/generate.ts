/** Writes the files that follow from the definitions of tools, settings and commands. With --check, fails if they are stale. */
import { CATALOGUE } from "../mcp/catalogue.ts";
import { listTools } from "../mcp/listing.ts";
import { settingsJsonSchema, settingsReference } from "./settings_reference.ts";
import { toolReference } from "./tool_reference.ts";

/** Runs scripts/list_commands.ts, which says why it is a program of its own. */
async function listCommands(): Promise<{ reference: string; outlines: [feature: string, object[]][] }> {
  const args = ["run", "-A", "scripts/list_commands.ts"];
  const { success, stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  if (!success) throw new Error("The commands could not be listed.");
  return JSON.parse(new TextDecoder().decode(stdout));
}

/** A JSON list with one entry on each line, so that a change shows as one line. */
function oneToALine(entries: object[]): string {
  return `[\n${entries.map((entry) => `  ${JSON.stringify(entry)}`).join(",\n")}\n]`;
}

const listings = listTools(CATALOGUE);
const list = CATALOGUE.map((tool, index) => ({
  toolset: tool.toolset,
  effect: tool.effect,
  needs: tool.needs,
  listing: listings[index],
}));
const { reference, outlines } = await listCommands();
const files = {
  "mcp/tool_list.json": `${oneToALine(list)}\n`,
  "docs/tools.md": toolReference(CATALOGUE),
  "docs/nova.schema.json": `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
  "docs/nova-json.md": settingsReference(),
  "docs/commands.md": reference,
  "nova/launch/command_outlines.json": `{${
    outlines.map(([name, all]) => `"${name}": ${oneToALine(all)}`).join(", ")
  }}\n`,
};

for (const [path, text] of Object.entries(files)) {
  if (!Deno.args.includes("--check")) Deno.writeTextFileSync(path, text);
  else if (Deno.readTextFileSync(path) !== text) {
    console.error(`${path} is stale. Run: deno task generate`);
    Deno.exitCode = 1;
  }
}
