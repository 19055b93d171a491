/** Writes the files that follow from the tool catalogue. With --check, fails if they are stale. */
import { CATALOGUE } from "../mcp/catalogue.ts";
import { listTools } from "../mcp/listing.ts";
import { toolReference } from "./tool_reference.ts";

const listings = listTools(CATALOGUE);
const list = CATALOGUE.map((tool, index) => ({
  toolset: tool.toolset,
  effect: tool.effect,
  needs: tool.needs,
  listing: listings[index],
}));
const files = {
  "mcp/tool_list.json": `[\n${list.map((entry) => `  ${JSON.stringify(entry)}`).join(",\n")}\n]\n`,
  "docs/tools.md": toolReference(CATALOGUE),
};

for (const [path, text] of Object.entries(files)) {
  if (!Deno.args.includes("--check")) Deno.writeTextFileSync(path, text);
  else if (Deno.readTextFileSync(path) !== text) {
    console.error(`${path} is stale. Run: deno task generate`);
    Deno.exitCode = 1;
  }
}
