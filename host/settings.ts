import { join } from "node:path";
import * as z from "zod/mini";
import { isSafeApiUrl } from "./environment.ts";
import type { Folders } from "./folders.ts";
import {
  absolutePath,
  agentSchema,
  anyPath,
  discordId,
  listWithIds,
  namedFolder,
  on,
  text,
  variableName,
  whole,
} from "./setting_values.ts";
import { isTimeZone } from "./time_zone.ts";
import { type Use, USES } from "./toolsets.ts";
import { UserError } from "./user_error.ts";
import { parseUserJson, readUserFile } from "./user_files.ts";
import { validate } from "./validate.ts";

export const conversationSchema = z.strictObject({
  model: text(128),
  reasoningEffort: text(32),
  serviceTier: z.optional(z.enum(["priority", "default"])),
  timeoutMs: whole(1000, 900_000),
  toolTimeoutMs: whole(1000, 120_000),
  maxToolCalls: whole(1, 100),
  paused: z.optional(z.boolean()),
});

/** The keys of nova.json that belong to no feature of the listener. */
export function hostKeys(home: string) {
  const [path, root, agent] = [anyPath(home), absolutePath(home), agentSchema(home)];
  return {
    version: z.optional(z.literal(1)),
    timeZone: z.optional(
      z.string().check(z.refine((name) => !name || isTimeZone(name), "must be an IANA zone such as Europe/Berlin")),
    ),
    uses: z.optional(z.array(z.enum(Object.keys(USES) as Use[]))),
    allowedServers: z.optional(z.array(discordId)),
    projectRoots: z._default(listWithIds(namedFolder(home)), []),
    uploadRoots: z._default(z.array(root).check(z.maxLength(20)), []),
    web: on,
    pdf: on,
    playbooks: on,

    ownerId: z.optional(discordId),
    agent: z.optional(z.extend(agent, {
      serviceTier: conversationSchema.shape.serviceTier,
      fallbacks: z.optional(z.array(agent).check(z.maxLength(10))),
    })),
    media: on,
    archive: z.optional(z.strictObject({
      servers: z.record(
        discordId,
        z.strictObject({
          channels: z.union(
            [z.literal("all"), z.array(discordId).check(z.maxLength(500))],
            'must be "all", or a list of IDs in quotes',
          ),
        }),
      ),
      retentionDays: z._default(z.int().check(z.gte(1), z.lte(36_500)), 365),
    })),
    webSearch: z._default(z.enum(["auto", "live", "cached", "indexed", "disabled"]), "auto"),
    voice: z.optional(z.strictObject({
      backend: z._default(z.enum(["disabled", "local", "api", "command"]), "disabled"),
      executable: z.optional(path),
      model: z.optional(path),
      ffmpeg: z.optional(path),
      endpoint: z.optional(z.string().check(z.refine(isSafeApiUrl, "must be an HTTPS address, or HTTP on loopback"))),
      args: z.optional(z.array(z.string())),
      language: z.optional(z.string().check(z.regex(/^[a-z]{2,3}$/, "must be a language's code, such as en"))),
      vocabulary: z.optional(z.array(z.string().check(z.maxLength(100))).check(z.maxLength(100))),
      timeoutMs: whole(1000, 900_000),
      apiKeyEnv: z.optional(variableName),
    })),
    conversations: z.optional(z.record(
      z.string().check(z.regex(/^[\w-]{1,40}:\d{17,20}$/, "must be <account>:<channel ID>")),
      conversationSchema,
    )),
  };
}

/** The host's settings. The object also holds the features' own, which only their manifests can name. */
export type Settings = z.output<z.ZodMiniObject<ReturnType<typeof hostKeys>>>;

/** The schema of the whole of nova.json, given the folder that `~` stands for. */
export type SettingsSchema = (home: string) => z.ZodMiniType<Settings>;

export const hostSchema: SettingsSchema = (home) => z.strictObject(hostKeys(home));

export function settingsPath({ settings }: Folders): string {
  return join(settings, "nova.json");
}

function readWritten(folders: Folders): unknown {
  return parseUserJson(readUserFile(settingsPath(folders)) ?? "", settingsPath(folders)) ?? {};
}

/** Whether nova.json can be checked without the features' manifests. */
export function hasOnlyHostKeys(folders: Folders): boolean {
  const keys = Object.keys(Object(readWritten(folders)));
  const known = keys.length > 0 ? hostKeys(folders.home) : {};
  return keys.every((key) => Object.hasOwn(known, key));
}

export function readSettings(folders: Folders, schema: SettingsSchema): Settings {
  const settings = validate(schema(folders.home), readWritten(folders), settingsPath(folders));
  assertAllowedServers(settings, folders, "archive.servers", Object.keys(settings.archive?.servers ?? {}));
  return settings;
}

/** Throws if a key of nova.json names a server that `allowedServers` leaves out. */
export function assertAllowedServers({ allowedServers }: Settings, folders: Folders, key: string, ids: string[]): void {
  const outside = allowedServers && ids.find((id) => !allowedServers.includes(id));
  if (!outside) return;
  throw new UserError(
    `${
      settingsPath(folders)
    }: ${key} has the server ${outside}, which allowedServers leaves out. Put it in both, or in neither.`,
  );
}
