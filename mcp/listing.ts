// @ts-types="@modelcontextprotocol/sdk/types"
import type { Tool as ListedTool, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { Tool } from "./tool.ts";

// Hints that equal MCP's defaults are left out, as are those that it ignores on a read-only tool.
const ANNOTATIONS: Record<Tool["effect"], ToolAnnotations> = {
  reads: { readOnlyHint: true, openWorldHint: false },
};

/** Bounds that a sensible call never meets. They are still enforced, and the error names them. */
const UNLISTED = [
  "additionalProperties",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minimum",
  "pattern",
] as const;

/** A tool as `tools/list` gives it, with nothing that a model would pay for and not use. */
export function listTool({ name, description, input, effect }: Tool): ListedTool {
  const { properties, required } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      for (const key of UNLISTED) delete jsonSchema[key];
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (["false", "0", '""', "[]"].includes(JSON.stringify(jsonSchema.default))) delete jsonSchema.default;
    },
  });
  const inputSchema = { type: "object", properties, required } as ListedTool["inputSchema"];
  return { name, description, inputSchema, annotations: ANNOTATIONS[effect] };
}
