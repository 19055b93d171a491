import { join } from "node:path";
import * as z from "zod/mini";
import { expandHome, type Variables } from "../folders.ts";
import { messageOf } from "../user_error.ts";
import { parseUserJson, readUserFile } from "../user_files.ts";

/** The variables by which Claude Code finds its service and its login. */
export const CLAUDE_VARIABLES =
  /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|MAX_RETRIES|MAX_OUTPUT_TOKENS|API_KEY_HELPER_TTL_MS|CLIENT_(CERT|KEY|KEY_PASSPHRASE)|SKIP_\w+_AUTH|(USE|DISABLE)_\w+)|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER|PROMPT_CACHING)|NODE_EXTRA_CA_CERTS)$/;
const NETWORK_VARIABLES = /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR))$/i;

/**
 * Cloud credentials give access to far more than a model, so they are passed on only while Claude Code is set to use
 * that cloud.
 */
const CLOUDS = [
  { switches: /^CLAUDE_CODE_USE_(BEDROCK|MANTLE|ANTHROPIC_AWS)$/, variables: /^AWS_\w+$/ },
  {
    switches: /^CLAUDE_CODE_USE_VERTEX$/,
    variables:
      /^(CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_\w+)|GCLOUD_PROJECT|CLOUDSDK_CONFIG)$/,
  },
  { switches: /^CLAUDE_CODE_USE_FOUNDRY$/, variables: /^AZURE_\w+$/ },
];

const command = z.catch(z.optional(z.string()), undefined);
/** The keys of settings.json that are about logging in. Hooks, permissions, plugins and all else are left behind. */
const loginSchema = z.object({
  env: z.catch(z.record(z.string(), z.coerce.string()), {}),
  apiKeyHelper: command,
  awsAuthRefresh: command,
  awsCredentialExport: command,
  gcpAuthRefresh: command,
  modelOverrides: z.catch(z.optional(z.record(z.string(), z.string())), undefined),
});

/** The part of the owner's Claude Code settings that the program needs to sign in. */
export interface ClaudeLogin {
  /** Extra environment variables for Claude Code. */
  environment: Record<string, string>;
  /** The value of Claude Code's `--settings` flag. */
  settings: object;
  /** Why settings.json could not be read. */
  problem?: string;
}

/**
 * Nova starts Claude Code without the owner's settings, which keeps their hooks and tools out. This finds the part that
 * it still needs. `environment` is what the program gets anyway, and `inherited` is where a cloud's variables may be.
 */
export function readClaudeLogin(environment: Record<string, string>, inherited: Variables, home: string): ClaudeLogin {
  const path = join(expandHome(environment.CLAUDE_CONFIG_DIR || "~/.claude", home), "settings.json");
  const { written, problem } = readSettings(path);
  const { env: saved = {}, ...settings } = loginSchema.safeParse(written).data ?? {};
  // settings.json overrides the environment, as it does in Claude Code.
  const switchedOn = Object.entries({ ...environment, ...saved }).filter(([, value]) =>
    /^(1|true|yes|on)$/i.test(value)
  );
  const clouds = CLOUDS.filter(({ switches }) => switchedOn.some(([name]) => switches.test(name)));
  const isCloudVariable = (name: string): boolean => clouds.some(({ variables }) => variables.test(name));
  const passed = [
    ...Object.entries(inherited).flatMap(([name, value]) =>
      value !== undefined && isCloudVariable(name) ? [[name, value]] : []
    ),
    ...Object.entries(saved).filter(([name]) =>
      name !== "CLAUDE_CONFIG_DIR" &&
      (CLAUDE_VARIABLES.test(name) || NETWORK_VARIABLES.test(name) || isCloudVariable(name))
    ),
  ];
  return { environment: Object.fromEntries(passed), settings, problem };
}

/**
 * Reads settings.json without throwing: Claude Code skips a file that it cannot read, and may be signed in without it.
 */
function readSettings(path: string): { written?: unknown; problem?: string } {
  try {
    return { written: parseUserJson(readUserFile(path) ?? "", path) };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
