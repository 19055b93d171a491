import * as z from "zod/mini";
import { isSafeApiUrl } from "./environment.ts";
import type { Folders } from "./folders.ts";
import { join } from "./path.ts";
import {
  absolutePath,
  agentSchema,
  anyPath,
  described,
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
import { lineOf, parseUserJson, readUserFile } from "./user_files.ts";
import { validate } from "./validate.ts";

export const conversationSchema = z.strictObject({
  model: described("The model for this conversation. Default: the scope's.", text(128)),
  reasoningEffort: described("How hard the model thinks, such as `low` or `high`. Default: the scope's.", text(32)),
  serviceTier: described(
    "Codex's tier: `default` is Standard, and `priority` is Fast. Default: the scope's.",
    z.optional(z.enum(["priority", "default"])),
  ),
  timeoutMs: described("How long one answer may take, in milliseconds. Default: `120000`.", whole(1000, 900_000)),
  toolTimeoutMs: described("How long one tool call may take, in milliseconds. Default: `30000`.", whole(1000, 120_000)),
  maxToolCalls: described("How many tool calls one answer may make. Default: `24`.", whole(1, 100)),
  paused: described("Whether Nova ignores requests here. Default: `false`.", z.optional(z.boolean())),
});

const price = z.optional(z.number().check(z.gte(0), z.lte(100_000)));
const rateSchema = z.strictObject({
  input: described("US dollars for a million tokens that go in.", price),
  cachedInput: described("US dollars for a million tokens that were cached. Default: the price of `input`.", price),
  output: described("US dollars for a million tokens that come out.", price),
  minute: described("US dollars for a minute of audio.", price),
  characters: described("US dollars for a million characters that are spoken.", price),
  item: described("US dollars for one search, picture or song.", price),
}).check(z.refine((rate) => Object.keys(rate).length > 0, 'must have a price, such as "input": 0.5'));

let built: { home: string; keys: ReturnType<typeof buildHostKeys> } | undefined;

/** The keys of nova.json that belong to no feature of the listener. A start asks twice, and builds them once. */
export function hostKeys(home: string) {
  if (built?.home !== home) built = { home, keys: buildHostKeys(home) };
  return built.keys;
}

function buildHostKeys(home: string) {
  const [path, root, agent] = [anyPath(home), absolutePath(home), agentSchema(home)];
  return {
    $schema: described(
      "Where an editor finds this file's JSON Schema. discord-nova ignores it.",
      z.optional(z.string()),
    ),
    version: described("The version of this file's format, which you can leave out.", z.optional(z.literal(1))),
    timeZone: described(
      "The time zone in which times are read and shown. Default: the machine's.",
      z.optional(
        z.string().check(z.refine((name) => !name || isTimeZone(name), "must be an IANA zone such as Europe/Berlin")),
      ),
    ),
    uses: described(
      "What the bot is for, as you told `setup`. `doctor` checks the bot's permissions against it. " +
        "Default: `write` and `nova`.",
      z.optional(z.array(z.enum(Object.keys(USES) as Use[]))),
    ),
    allowedServers: described(
      "The only servers that may be used. Default: every server.",
      z.optional(z.array(discordId)),
    ),
    projectRoots: described(
      "Folders whose files can be listed, searched, read and sent.",
      z._default(listWithIds(namedFolder(home)), []),
    ),
    uploadRoots: described(
      "Folders whose files can be sent to Discord, but not read.",
      z._default(z.array(root).check(z.maxLength(20)), []),
    ),
    downloadRoot: described(
      "The folder in which `discord_save_attachment` saves files. Without it, that tool is not offered.",
      z.optional(root),
    ),
    web: described("Whether the tool `web_read_link` is offered.", on),
    pdf: described("Whether the tool `discord_read_pdf` is offered.", on),
    playbooks: described("Whether the tool `discord_research_topic` is offered.", on),

    ownerId: described(
      "The person whom Nova answers. Default: the owner of the bot's application, or of its team.",
      z.optional(discordId),
    ),
    agent: described(
      "The model that Nova answers with.",
      z.optional(z.extend(agent, {
        serviceTier: described(
          "Codex's tier: `default` is Standard, and `priority` is Fast, which costs more. Default: `priority`.",
          conversationSchema.shape.serviceTier,
        ),
        fallbacks: described(
          "The models that Nova offers first, and moves background work to, when this one reaches a usage limit.",
          z.optional(z.array(agent).check(z.maxLength(10))),
        ),
        utility: described(
          "A cheaper model for work in the background: digests, summaries and learning notes. Default: the model of your DM.",
          z.optional(agent),
        ),
      })),
    ),
    media: described("Whether Nova reads the images, documents and voice notes that are attached to a request.", on),
    archive: described(
      "Turns on the archive, a local copy of servers that searches read.",
      z.optional(z.strictObject({
        servers: described(
          "The servers to archive, by ID.",
          z.record(
            discordId,
            z.strictObject({
              channels: described(
                "The channels and forums to archive, each with its threads.",
                z.union(
                  [z.literal("all"), z.array(discordId).check(z.maxLength(500))],
                  'must be "all", or a list of IDs in quotes',
                ),
              ),
            }),
          ),
        ),
        retentionDays: described(
          "How many days a message stays in the archive.",
          z._default(z.int().check(z.gte(1), z.lte(36_500)), 365),
        ),
      })),
      { servers: { "529448671641600013": { channels: "all" } } },
    ),
    webSearch: described(
      "How the back end's own web search works. `auto` means `disabled` while `search` is set, `cached` where Nova " +
        "can read apps, MCP servers or private repositories, and `live` otherwise.",
      z._default(z.enum(["auto", "live", "cached", "indexed", "disabled"]), "auto"),
    ),
    voice: described(
      "How voice notes are transcribed, for Nova and for `discord_read_attachment`.",
      z.optional(z.strictObject({
        backend: described(
          "What transcribes: `local` is whisper.cpp, `api` is a speech service, and `command` is your own program.",
          z._default(z.enum(["disabled", "local", "api", "command"]), "disabled"),
        ),
        executable: described(
          "For `local` and `command`: the program to run. Default: `whisper-cli` for `local`.",
          z.optional(path),
        ),
        model: described(
          "For `local`: the path of a whisper.cpp model file. For `api`: the service's name for the model.",
          z.optional(path),
        ),
        ffmpeg: described("Where FFmpeg is, if it is not on PATH.", z.optional(path)),
        endpoint: described(
          "For `api`: the address of the service's transcription route.",
          z.optional(z.string().check(z.refine(isSafeApiUrl, "must be an HTTPS address, or HTTP on loopback"))),
        ),
        args: described(
          "More arguments for the program. For `command`, `{file}`, `{language}` and `{vocabulary}` are filled " +
            "in, and the file goes last if no argument names it.",
          z.optional(z.array(z.string())),
        ),
        language: described(
          "The language that is spoken. Default: detected.",
          z.optional(z.string().check(z.regex(/^[a-z]{2,3}$/, "must be a language's code, such as en"))),
        ),
        vocabulary: described(
          "Names and terms that the transcriber should expect.",
          z.optional(z.array(z.string().check(z.maxLength(100))).check(z.maxLength(100))),
        ),
        timeoutMs: described(
          "How long converting and transcribing one note may take, in milliseconds. Default: `120000`.",
          whole(1000, 900_000),
        ),
        apiKeyEnv: described("For `api`: the variable that holds the service's key.", z.optional(variableName)),
      })),
    ),
    speech: described(
      "The voice in which Nova speaks, in calls and in voice messages.",
      z.optional(z.strictObject({
        backend: described(
          "What speaks: `fish` is Fish Audio, `api` is an OpenAI-compatible service, and `command` is a program.",
          z.enum(["disabled", "fish", "api", "command"]),
        ),
        endpoint: described(
          "For `api`: the address of the service's `/audio/speech` route. Default: Fish Audio's own, for `fish`.",
          z.optional(z.string().check(z.refine(isSafeApiUrl, "must be an HTTPS address, or HTTP on loopback"))),
        ),
        apiKeyEnv: described(
          "For `fish` and `api`: the variable that holds the service's key.",
          z.optional(variableName),
        ),
        model: described(
          "The service's name for the model, or the path of a Piper voice. Default: `s2.1-pro-free` for `fish`.",
          z.optional(path),
        ),
        voice: described("The name or ID of the voice, which `api` requires.", text(200)),
        speed: described(
          "How fast it speaks, as a multiple of the voice's usual pace. Default: `1`.",
          z.optional(z.number().check(z.gte(0.5), z.lte(2))),
        ),
        format: described(
          "For `fish` and `api`: the format to ask for. `mp3` needs FFmpeg, and starts later. Default: `pcm`.",
          z.optional(z.enum(["pcm", "wav", "mp3"])),
        ),
        sampleRate: described(
          "The rate of audio that comes as bare 16-bit mono PCM, in hertz. Default: `24000` for a service.",
          whole(8000, 48_000),
        ),
        executable: described(
          "For `command`: the program to run. `piper`, `edge-tts` and `espeak-ng` need no `args`.",
          z.optional(path),
        ),
        args: described(
          "More arguments for the program, which reads the text from standard input or `{textFile}`, and writes " +
            "audio to standard output or `{file}`. `{voice}` and `{model}` are filled in.",
          z.optional(z.array(z.string())),
        ),
        ffmpeg: described("Where FFmpeg is, if it is not on PATH. Default: `voice.ffmpeg`.", z.optional(path)),
        timeoutMs: described(
          "How long speaking a few sentences may take, in milliseconds. Default: `30000`.",
          whole(1000, 900_000),
        ),
      })),
      { backend: "command", executable: "espeak-ng" },
    ),
    prices: described(
      "Your own prices, for calls whose service gives no cost. A key is a model, a service's host, or `host/model`.",
      z.optional(z.record(z.string().check(z.minLength(1), z.maxLength(200)), rateSchema)),
    ),
    conversations: described(
      "Settings for single conversations with Nova. A single bot's account is `default`.",
      z.optional(z.record(
        z.string().check(z.regex(/^[\w-]{1,40}:\d{17,20}$/, "must be <account>:<channel ID>")),
        conversationSchema,
      )),
    ),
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

/** The line of nova.json that has a key. */
export function lineIn(folders: Folders, path: PropertyKey[]): number | undefined {
  return lineOf(readUserFile(settingsPath(folders)) ?? "", path);
}

/** Whether nova.json can be checked without the features' manifests. */
export function hasOnlyHostKeys(folders: Folders): boolean {
  const keys = Object.keys(Object(readWritten(folders)));
  const known = keys.length > 0 ? hostKeys(folders.home) : {};
  return keys.every((key) => Object.hasOwn(known, key));
}

export function readSettings(folders: Folders, schema: SettingsSchema): Settings {
  const settings = validate(
    schema(folders.home),
    readWritten(folders),
    settingsPath(folders),
    (path) => lineIn(folders, path),
  );
  assertAllowedServers(settings, folders, "archive.servers", Object.keys(settings.archive?.servers ?? {}));
  return settings;
}

/** Throws if a key of nova.json names a server that `allowedServers` leaves out. */
export function assertAllowedServers({ allowedServers }: Settings, folders: Folders, key: string, ids: string[]): void {
  const outside = allowedServers && ids.find((id) => !allowedServers.includes(id));
  if (!outside) return;
  const where = `${settingsPath(folders)}, line ${lineIn(folders, [...key.split("."), outside])}`;
  throw new UserError(
    `${where}: ${key} has the server ${outside}, which allowedServers leaves out. Put it in both, or in neither.`,
  );
}
