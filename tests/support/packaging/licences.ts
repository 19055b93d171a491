import assert from "node:assert/strict";
import { join } from "node:path";

/** One of each kind: the program, its runtime, a library, one with no licence file, a font, and WebAssembly. */
const NOTICES = [
  /Copyright \(c\) \d+ The discord-nova authors/,
  /Copyright \S+ the Deno authors\s+MIT License\s+Permission is hereby granted/,
  /^zod [\d.]+, LICENSE$/m,
  /^@sapphire\/snowflake [\d.]+ \(MIT\)$/m,
  /SIL OPEN FONT LICENSE/i,
  /^## FreeType$/m,
  /Joe Drago\s+Redistribution and use/,
  /^libopus, in libopus-wasm/m,
  /Mozilla Public License Version 2\.0/,
];

/** Asserts that the bundle in `folder` has the notices of what it holds. */
export function assertHasLicences(folder: string): void {
  const text = Deno.readTextFileSync(join(folder, "lib/LICENSES.txt"));
  assert.deepEqual(NOTICES.filter((notice) => !notice.test(text)), []);
}
