import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { expandHome } from "./folders.ts";

export const discordId = z.string().check(z.regex(/^\d{17,20}$/, "must be a Discord ID: 17 to 20 digits"));
export const shortName = z.string().check(z.regex(/^[\w-]{1,40}$/, "must be 1 to 40 letters, digits, _ or -"));
export const variableName = z.string().check(
  z.regex(/^[A-Za-z_]\w*$/, "must be the bare name of a variable, such as WORK_TOKEN: not ${…} and not its value"),
);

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
  z.strictObject({ id: shortName, name: text(100), root: absolutePath(home) });

export const listWithIds = <Entry extends z.ZodMiniType<{ id: string }>>(entry: Entry) =>
  z.array(entry).check(
    z.maxLength(20),
    z.refine((list) => new Set(list.map(({ id }) => id)).size === list.length, "has two entries with the same id"),
  );

export function isPlainWebAddress(address: string): boolean {
  return URL.canParse(address) && /^https?:\/\/[^@?#*\s]+$/i.test(address);
}

/** A model and the back end that runs it. */
export const agentSchema = (home: string) =>
  z.strictObject({
    backend: z.optional(z.enum(["codex", "claude", "openai"])),
    model: text(128),
    command: z.optional(anyPath(home)),
    baseUrl: z.optional(
      z.string().check(z.refine(isPlainWebAddress, "must be an http:// or https:// address with no login or query")),
    ),
    toolMode: z.optional(z.enum(["direct", "namespace"])),
    apiKeyEnv: z.optional(variableName),
    api: z.optional(z.enum(["chat", "responses"])),
    contextTokens: whole(1024, 100_000_000),
    thinksFirst: z.optional(z.boolean()),
  });
