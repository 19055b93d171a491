import { isAbsolute, join } from "node:path";
import * as z from "zod/mini";
import { serverSettingsSchema } from "./community_settings.ts";
import { isSafeApiUrl } from "./environment.ts";
import { expandHome, type Folders } from "./folders.ts";
import { discordId, shortName, text, variableName, whole } from "./setting_values.ts";
import { isTimeZone } from "./time_zone.ts";
import { type Use, USES } from "./toolsets.ts";
import { UserError } from "./user_error.ts";
import { parseUserJson, readUserFile } from "./user_files.ts";
import { validate } from "./validate.ts";

const on = z._default(z.boolean(), true);

export const conversationSchema = z.strictObject({
  model: text(128),
  reasoningEffort: text(32),
  serviceTier: z.optional(z.enum(["priority", "default"])),
  timeoutMs: whole(1000, 900_000),
  toolTimeoutMs: whole(1000, 120_000),
  maxToolCalls: whole(1, 100),
  paused: z.optional(z.boolean()),
});

function isPlainWebAddress(address: string): boolean {
  return URL.canParse(address) && /^https?:\/\/[^@?#*\s]+$/i.test(address);
}

function isOrigin(address: string): boolean {
  return isPlainWebAddress(address) && new URL(address).pathname === "/";
}

export function settingsSchema(home: string) {
  const path = z.string().check(z.overwrite((written) => expandHome(written, home)));
  const root = path.check(z.refine(isAbsolute, "must be an absolute path, or start with ~"));
  const named = z.strictObject({ id: shortName, name: text(100), root });
  const listOf = <Entry extends z.ZodMiniType<{ id: string }>>(entry: Entry) =>
    z.array(entry).check(
      z.maxLength(20),
      z.refine((list) => new Set(list.map(({ id }) => id)).size === list.length, "has two entries with the same id"),
    );
  const agent = z.strictObject({
    backend: z.optional(z.enum(["codex", "claude", "openai"])),
    model: text(128),
    command: z.optional(path),
    baseUrl: z.optional(
      z.string().check(z.refine(isPlainWebAddress, "must be an http:// or https:// address with no login or query")),
    ),
    toolMode: z.optional(z.enum(["direct", "namespace"])),
    apiKeyEnv: z.optional(variableName),
    api: z.optional(z.enum(["chat", "responses"])),
    contextTokens: whole(1024, 100_000_000),
    thinksFirst: z.optional(z.boolean()),
  });

  const program = z.optional(z.pick(agent, { command: true, model: true, apiKeyEnv: true }));
  const workspace = z.extend(named, {
    agent: z.optional(z.enum(["codex", "claude"])),
    sandbox: z._default(z.enum(["read-only", "workspace-write", "danger-full-access"]), "workspace-write"),
    approvalPolicy: z._default(z.enum(["untrusted", "on-request", "never"]), "untrusted"),
    network: z._default(z.boolean(), false),
    writableRoots: z._default(z.array(root).check(z.maxLength(20)), []),
    passEnv: z._default(z.array(variableName).check(z.maxLength(50)), []),
  });

  return z.strictObject({
    version: z.optional(z.literal(1)),
    timeZone: z.optional(
      z.string().check(z.refine((name) => !name || isTimeZone(name), "must be an IANA zone such as Europe/Berlin")),
    ),
    uses: z.optional(z.array(z.enum(Object.keys(USES) as Use[]))),
    allowedServers: z.optional(z.array(discordId)),
    projectRoots: z._default(listOf(named), []),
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
    apps: on,
    appActions: on,
    reminders: on,
    handoffs: on,
    coding: z.optional(z.strictObject({
      workspaces: listOf(workspace),
      codex: program,
      claude: program,
      timeoutMs: z._default(z.int().check(z.gte(1000), z.lte(86_400_000)), 3_600_000),
    })),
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
    community: z.optional(z.record(
      discordId,
      z.extend(serverSettingsSchema, {
        agent: z.optional(z.extend(agent, { home: z.optional(root) })),
        workspaces: z._default(z.array(shortName).check(z.maxLength(20)), []),
        keyEnv: z.optional(variableName),
      }),
    )),
    dashboard: z.optional(z.strictObject({
      port: z._default(z.int().check(z.gte(1), z.lte(65_535)), 8000),
      host: z._default(
        z.union([z.ipv4(), z.ipv6(), z.literal("localhost")], "must be an IP address of this machine"),
        "127.0.0.1",
      ),
      publicUrl: z.optional(
        z.string().check(z.refine(isOrigin, "must be an http:// or https:// address with no path")),
      ),
      passwordEnv: z.optional(variableName),
      clientSecretEnv: z.optional(variableName),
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
  });
}

export type Settings = z.output<ReturnType<typeof settingsSchema>>;

export function readSettings(folders: Folders): Settings {
  const path = join(folders.settings, "nova.json");
  const settings = validate(settingsSchema(folders.home), parseUserJson(readUserFile(path) ?? "", path) ?? {}, path);
  const { allowedServers, community = {}, archive } = settings;
  for (const [key, servers] of Object.entries({ community, "archive.servers": archive?.servers ?? {} })) {
    const outside = allowedServers && Object.keys(servers).find((id) => !allowedServers.includes(id));
    if (outside) {
      throw new UserError(
        `${path}: ${key} has the server ${outside}, which allowedServers leaves out. Put it in both, or in neither.`,
      );
    }
  }
  return settings;
}
