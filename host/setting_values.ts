import * as z from "zod/mini";
import { expandHome } from "./folders.ts";
import { isAbsolute } from "./path.ts";

export const discordId = z.string().check(z.regex(/^\d{17,20}$/, "must be a Discord ID: 17 to 20 digits"));
export const shortName = z.string().check(z.regex(/^[\w-]{1,40}$/, "must be 1 to 40 letters, digits, _ or -"));
export const variableName = z.string().check(
  z.regex(/^[A-Za-z_]\w*$/, "must be the bare name of a variable, such as WORK_TOKEN: not ${…} and not its value"),
);

/**
 * A key of nova.json with its description, from which `deno task generate` writes the reference and the JSON Schema.
 * If the schema has no default but the code has one, end the description with "Default: …".
 * A key that turns a feature on needs an `example` that does so, since the reference of commands runs every feature.
 */
export function described<Schema extends z.ZodMiniType>(
  description: string,
  schema: Schema,
  example?: z.input<Schema>,
): Schema {
  // A copy, since keys share schemas such as `on`.
  const copy = z.clone(schema);
  z.globalRegistry.add(copy, example === undefined ? { description } : { description, examples: [example] });
  return copy;
}

export const text = (max: number) => z.optional(z.string().check(z.maxLength(max)));
export const whole = (min: number, max: number) => z.optional(z.int().check(z.gte(min), z.lte(max)));
export const on = z._default(z.boolean(), true);
export const off = z._default(z.boolean(), false);
export const discordIds = (max: number) => z._default(z.array(discordId).check(z.maxLength(max)), []);
export const count = (min: number, max: number, usual: number) =>
  z._default(z.int().check(z.gte(min), z.lte(max)), usual);

/** A path, in which `~` stands for `home`. */
export const anyPath = (home: string) => z.string().check(z.overwrite((written) => expandHome(written, home)));
export const absolutePath = (home: string) =>
  anyPath(home).check(z.refine(isAbsolute, "must be an absolute path, or start with ~"));
export const namedFolder = (home: string) =>
  z.strictObject({
    id: described("A short name by which tools and commands choose this folder.", shortName),
    name: described("The name that people and models see. Default: its `id`.", text(100)),
    root: described("Where the folder is.", absolutePath(home)),
  });

export const listWithIds = <Entry extends z.ZodMiniType<{ id: string }>>(entry: Entry) =>
  z.array(entry).check(
    z.maxLength(20),
    z.refine((list) => new Set(list.map(({ id }) => id)).size === list.length, "has two entries with the same id"),
  );

export function isPlainWebAddress(address: string): boolean {
  return URL.canParse(address) && /^https?:\/\/[^@?#*\s]+$/i.test(address);
}

export const serviceAddress = z.string().check(
  z.refine(isPlainWebAddress, "must be an http:// or https:// address with no login or query"),
);

/** A model and the back end that runs it. */
export const agentSchema = (home: string) =>
  z.strictObject({
    backend: described(
      "What runs the model: Codex, Claude Code or an OpenAI-compatible service. Default: `openai` if " +
        "`baseUrl` is set, otherwise `codex`.",
      z.optional(z.enum(["codex", "claude", "openai"])),
    ),
    model: described("The model to use, which `openai` requires.", text(128)),
    command: described(
      "Where Codex or Claude Code is, if it is not on PATH or in `~/.local/bin`.",
      z.optional(anyPath(home)),
    ),
    baseUrl: described(
      "The address of the service's API, which `openai` requires.",
      z.optional(serviceAddress),
    ),
    toolMode: described(
      "How Codex's own tools are removed. `direct` edits its model catalog. If the service refuses that, " +
        "`namespace` leaves it a script runner that can reach nothing. Default: `direct`.",
      z.optional(z.enum(["direct", "namespace"])),
    ),
    apiKeyEnv: described(
      "The variable that holds the service's key. Codex gets it too, for a custom provider's `env_key`.",
      z.optional(variableName),
    ),
    api: described(
      "For `openai`: whether to use the Chat Completions API or the Responses API. Default: `responses` at " +
        "OpenAI, otherwise `chat`.",
      z.optional(z.enum(["chat", "responses"])),
    ),
    contextTokens: described(
      "For `openai`: the size of the model's context. Default: what the service reports, or 128000 at " +
        "OpenAI, or 32000.",
      whole(1024, 100_000_000),
    ),
    thinksFirst: described(
      "For `openai`: whether the model's text starts with reasoning that ends in `</think>`. An answer " +
        "without that tag is then posted only once it is complete. Default: `false`.",
      z.optional(z.boolean()),
    ),
  });
