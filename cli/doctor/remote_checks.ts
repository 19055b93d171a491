import { openAccounts } from "../../gateway/account.ts";
import type { Bot, ServerSummary } from "../../gateway/bot.ts";
import { Discord } from "../../gateway/discord.ts";
import { intentWarning } from "../../gateway/intents.ts";
import { isCategory } from "../../gateway/protocol/channel.ts";
import { asDiscordError, DiscordError } from "../../gateway/protocol/errors.ts";
import { botPage, inviteLink, neededFor } from "../../gateway/protocol/invite.ts";
import { missingFrom, permissionNames } from "../../gateway/protocol/permissions.ts";
import { ServerView } from "../../gateway/server_view.ts";
import type { Configuration } from "../../host/configuration.ts";
import { type Finding, findingFromError } from "../../host/finding.ts";
import { createLog } from "../../host/log.ts";
import type { RunCommand } from "../../host/sandbox/messages.ts";
import { DEFAULT_USES, type Use } from "../../host/toolsets.ts";
import { messageOf } from "../../host/user_error.ts";
import { MANIFESTS } from "../../nova/launch/manifests.ts";
import { writtenFor, writtenServers } from "../../nova/launch/configuration.ts";
import { agentChecks } from "./agent_checks.ts";
import type { DoctorTask } from "./command.ts";
import { speechChecks } from "./speech_checks.ts";

/** Each server costs several requests and two lines. Those that the settings name are checked first. */
const MAX_SERVERS = 100;

/** The checks that contact Discord, an agent or a feature's service. */
export async function remoteChecks(
  configuration: Configuration,
  task: DoctorTask,
  runCommand: RunCommand,
): Promise<Finding[]> {
  const log = createLog(configuration);
  const discord = new Discord(openAccounts(configuration, log), new AbortController().signal);
  const serverKeys = Object.assign({}, ...MANIFESTS.map((manifest) => manifest.serverKeys));
  const findings = await Promise.all([
    ...discord.bots().map((bot) =>
      checkBot(discord, bot, configuration).catch((error) => [tokenFailure(bot, error, configuration)])
    ),
    ...MANIFESTS.map((manifest) =>
      manifest.checkDiscord?.({
        ...writtenFor(manifest, configuration),
        discord,
        isOn: task.featuresOn.includes(manifest.name),
        uses: usesOf(configuration),
        serverKeys,
      }) ?? []
    ),
    ...MANIFESTS.map(({ name, checkServices }) =>
      name in task.features && checkServices?.(task.features[name], runCommand) || []
    ),
    agentChecks(task, configuration.settings, log),
    speechChecks(task.voice, task.speech, task.scratch),
  ]);
  return findings.flat();
}

function tokenFailure({ accountId }: Bot, error: unknown, { credentials }: Configuration): Finding {
  const { isInherited, tokenEnv } = credentials.find(({ id }) => id === accountId) ?? {};
  // Without the flag, setup would save this bot's token in place of the first one's.
  const setup = `discord-nova setup${credentials.length > 1 ? ` --account ${accountId}` : ""}`;
  const finding = findingFromError(
    `token (${accountId})`,
    "fail",
    messageOf(error),
    "Check the network, and try again.",
  );
  return Reflect.get(Object(error), "kind") === "unauthorized"
    ? {
      ...finding,
      fix: isInherited
        ? `Correct or unset ${tokenEnv} in your environment, which comes before the token that setup saves.`
        : `Run "${setup}" with the token of the Bot page.`,
    }
    : finding;
}

function usesOf({ readOnly, settings, toolsets }: Configuration): Use[] {
  const uses = settings.uses ?? (readOnly ? ["read"] : DEFAULT_USES);
  return toolsets.includes("admin") && !readOnly ? [...uses, "admin"] : uses;
}

async function checkBot(discord: Discord, bot: Bot, configuration: Configuration): Promise<Finding[]> {
  const { allowedServers } = configuration.settings;
  const { accountId, account } = bot;
  const self = await bot.self();
  const [application, servers] = await Promise.all([bot.application(), bot.servers()]);
  const [contentOff, membersOff] = await Promise.all([
    intentWarning(bot, "Message Content"),
    intentWarning(bot, "Server Members"),
  ]);
  const uses = usesOf(configuration);
  // The extra permissions for moderating are left to the community checks.
  const needed = neededFor(uses.map((use) => use === "moderate" ? "nova" : use));
  const written = writtenServers(configuration);
  const membersOffText = Object.keys(written).length > 0 || uses.includes("moderate")
    ? "off"
    : "off, which only discord_list_members needs";
  const invite = inviteLink(application.id, uses);

  const isNamed = ({ id }: ServerSummary): boolean => id in written || account.expectedGuildIds.includes(id);
  const isCut = servers.length > MAX_SERVERS;
  const checked = isCut
    ? servers.toSorted((a, b) => Number(isNamed(b)) - Number(isNamed(a))).slice(0, MAX_SERVERS)
    : servers;
  const unchecked = `The bot is in ${servers.length} servers, and only ${MAX_SERVERS} were checked.`;
  const serverFindings = checked.map(({ name, permissions = "0" }): Finding => {
    const bits = BigInt(permissions);
    const missing = missingFrom(bits, ["Administrator"]).length === 0 ? [] : missingFrom(bits, needed);
    if (missing.length === 0) return { check: `server ${name}`, status: "ok", detail: "its role has what it needs" };
    // A role with few permissions may still be allowed in some channels, and a bot that only reads needs none for
    // writing.
    const status = missing.includes("ViewChannel") || missing.includes("ReadMessageHistory") ? "fail" : "warn";
    return {
      check: `server ${name}`,
      status,
      detail: `The bot's role lacks ${permissionNames(missing)}.`,
      fix: `Allow that in Server Settings, or open ${invite}`,
    };
  });
  const absent = account.expectedGuildIds.filter((id) => !servers.some((server) => server.id === id));
  return [
    { check: `token (${accountId})`, status: "ok", detail: `the bot ${self.username}` },
    contentOff
      ? {
        check: `intents (${accountId})`,
        status: "fail",
        detail: "Message Content is off.",
        fix: `Turn on "Message Content Intent" at ${botPage(application.id)}`,
      }
      : {
        check: `intents (${accountId})`,
        status: "ok",
        detail: `Message Content is on; Server Members is ${membersOff ? membersOffText : "on"}`,
      },
    ...serverFindings,
    ...await Promise.all(checked.map((server) => checkChannels(discord, bot, server))),
    ...isCut ? [{ check: `servers (${accountId})`, status: "ok", detail: unchecked } as const] : [],
    ...absent.map((id): Finding => ({
      check: `server ${id}`,
      status: "fail",
      detail: "The bot is not in it.",
      fix: `Open ${invite}`,
    })),
    // An empty allowlist asks for DMs alone.
    ...servers.length === 0 && allowedServers?.length !== 0
      ? [
        {
          check: `servers (${accountId})`,
          status: "fail",
          detail: allowedServers ? "The bot is in none of allowedServers." : "The bot is in no server.",
          fix: `Open ${invite}`,
        } as const,
      ]
      : [],
  ];
}

/**
 * Counts the channels that the bot can read. Their overwrites can shut out a bot whose role has every needed
 * permission.
 */
async function checkChannels(discord: Discord, { accountId }: Bot, { id, name }: ServerSummary): Promise<Finding> {
  const check = `channels of ${name}`;
  const view = await ServerView.load(discord, { guildId: id, accountId }).catch(asDiscordError);
  if (view instanceof DiscordError) return findingFromError(check, "warn", view.message, "Run doctor again.");

  const listed = view.channels.filter((one) => !isCategory(one)).length;
  const counted = `${listed - view.unreadable.length} of ${listed} listed can be read`;
  const hidden = view.seesEverything ? "" : " Discord does not list private channels that the bot is not in.";
  const unreadable = view.describeUnreadable(counted);
  if (!unreadable && listed > 0) return { check, status: "ok", detail: `${counted}.${hidden}` };
  return {
    check,
    status: "warn",
    detail: (unreadable ?? "The bot sees no channel.") + hidden,
    fix: "To have a channel read, allow the bot's role there under Edit Channel > Permissions.",
  };
}
