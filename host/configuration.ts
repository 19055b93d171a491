import { type Credential, readCredentials } from "./credentials.ts";
import { emptyFileWarnings } from "./empty_files.ts";
import { credentialsPath, normalizeVariables, readOptions, readVariables } from "./environment.ts";
import { expandHome, findFolders, type Folders, type Variables } from "./folders.ts";
import { createLog, type LogOptions } from "./log.ts";
import { join, resolve } from "./path.ts";
import type { ResultFormat } from "./result_format.ts";
import { assertDownloadsApart, readRoots, type Roots } from "./roots.ts";
import { readSettings, type Settings, type SettingsSchema } from "./settings.ts";
import { chooseToolsets, type ChosenToolsets } from "./toolsets.ts";
import { UserError } from "./user_error.ts";
import { readUserFile } from "./user_files.ts";

/**
 * The settings, credentials and folders that every mode runs with. Plain data, because it is sent into the sandbox as a
 * message.
 */
export interface Configuration extends ChosenToolsets {
  folders: Folders;
  settings: Settings;
  roots: Roots;
  credentials: Credential[];
  credentialsFile: string;
  /** The token that clients of `mcp --http` must send. No other mode has it. */
  mcpToken?: string;
  apiUrl: string;
  readOnly: boolean;
  resultFormat: ResultFormat;
  images: { maxCount: number; maxBytes: number; maxTotalBytes: number };
  log: LogOptions;
  /** The owner's replacement for the MCP server's instructions. */
  instructions: string | undefined;
  instructionsFolder: string | undefined;
  /** Warnings about the settings files. `readConfiguration` has already logged them. */
  warnings: string[];
  /** For tests: a file that holds the milliseconds by which to set the clock ahead. */
  clockFile: string | undefined;
}

/** What the command line overrides in the configuration. */
export interface ConfigurationFlags {
  toolsets?: string;
  readOnly?: boolean;
  defaultLogLevel?: LogOptions["level"];
}

/** Reads the variables, nova.json and the credentials. `schema` decides which keys nova.json may have. */
export function readConfiguration(
  schema: SettingsSchema,
  flags: ConfigurationFlags,
  inherited: Variables,
): Configuration {
  const folders = foldersFor(inherited);
  const variables = readVariables(inherited, folders);
  const options = readOptions({ DISCORD_LOG_LEVEL: flags.defaultLogLevel, ...variables });
  const instructionsFolder = findInstructions(variables, folders);
  const settings = readSettings(folders, schema);
  const credentialsFile = resolve(credentialsPath(inherited, folders));
  const configuration: Configuration = {
    folders,
    settings,
    roots: readRoots(settings, folders),
    credentials: readCredentials(variables, folders).map((one) => ({
      ...one,
      isInherited: Boolean(normalizeVariables(inherited)[one.tokenEnv]),
    })),
    credentialsFile,
    // People paste the versioned address from Discord's documentation; the version is ours to choose.
    apiUrl: options.DISCORD_API_BASE_URL.replace(/(\/v\d+)?\/*$/, ""),
    ...chooseToolsets(flags.toolsets ?? variables.DISCORD_TOOLSETS),
    readOnly: flags.readOnly || options.DISCORD_READ_ONLY,
    resultFormat: options.DISCORD_RESULT_FORMAT,
    images: {
      maxCount: options.DISCORD_MAX_IMAGES,
      maxBytes: options.DISCORD_MAX_IMAGE_BYTES,
      maxTotalBytes: options.DISCORD_MAX_TOTAL_IMAGE_BYTES,
    },
    log: { level: options.DISCORD_LOG_LEVEL, format: options.DISCORD_LOG_FORMAT },
    warnings: emptyFileWarnings(folders, credentialsFile),
    clockFile: variables.DISCORD_CLOCK_FILE,
    instructionsFolder,
    instructions: instructionsFolder &&
      readUserFile(join(instructionsFolder, "mcp-server.md")),
  };
  assertDownloadsApart(configuration.roots, folders, [credentialsFile, instructionsFolder]);
  for (const why of configuration.warnings) createLog(configuration).warn("settings", { why });
  return configuration;
}

/** The home, settings and data folders that the process's variables point to. */
export function foldersFor(inherited: Variables): Folders {
  return findFolders(inherited, inherited.HOME || inherited.USERPROFILE || ".");
}

function findInstructions({ DISCORD_INSTRUCTIONS_DIR: written }: Variables, { home }: Folders): string | undefined {
  const folder = written && resolve(expandHome(written, home));
  try {
    return folder && Deno.realPathSync(folder);
  } catch (cause) {
    throw new UserError(`DISCORD_INSTRUCTIONS_DIR names ${folder}, which does not exist. Correct or unset it.`, {
      cause,
    });
  }
}
