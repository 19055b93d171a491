// Measures the figures in docs/performance.md against dist/discord-nova. Give names to run only some.
import { cpus } from "node:os";

Deno.env.set("NOVA_BIN", Deno.env.get("NOVA_BIN") ?? "dist/discord-nova");
const ALL = [
  "startup",
  "tokens",
  "jobs",
  "activity",
  "recap",
  "catch_up",
  "digest",
  "pdf",
  "documents",
  "spreadsheets",
  "listener",
  "answers",
  "memory",
  "recall",
  "vectors",
  "archive",
  "stats",
  "community",
  "unprompted",
  "call_latency",
  "call_load",
  "meter",
  "usage",
  "scale",
  "shards",
  "parsers",
];

console.log(`Deno ${Deno.version.deno}, ${Deno.build.target}, ${cpus().length} × ${cpus()[0].model}`);
for (const name of ALL.filter((name) => Deno.args.length === 0 || Deno.args.includes(name))) {
  console.log(`\n${name}`);
  await (await import(`./${name}.ts`)).default();
}
