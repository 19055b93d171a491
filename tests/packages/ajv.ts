// deno-lint-ignore-file no-import-prefix -- Pinned here to stay out of the product's import map.
// Locked in the product's deno.lock, which has both packages anyway for the MCP SDK.
export { Ajv2020 } from "npm:ajv@8.20.0/dist/2020.js";
export { default as addFormats } from "npm:ajv-formats@3.0.1";
