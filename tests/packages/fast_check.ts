// deno-lint-ignore-file no-import-prefix -- Pinned here to stay out of the product's import map.
// Locked in the product's deno.lock: it is an ES module, which Deno cannot load from this folder's node_modules.
export * from "npm:fast-check@5.0.1";
