import type { APIRole } from "discord-api-types/v10";
import * as z from "zod/mini";
import { type BotMembership, membershipOf, missingPermissions } from "../../../gateway/access.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { intentWarning } from "../../../gateway/intents.ts";
import { outranks } from "../../../gateway/members/roles.ts";
import { channelLabel } from "../../../gateway/protocol/channel.ts";
import { asDiscordError, DiscordError } from "../../../gateway/protocol/errors.ts";
import { botPage, inviteLink, MODERATING } from "../../../gateway/protocol/invite.ts";
import { missingFrom, permissionNames, permissionsIn, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { type Finding, findingFromError } from "../../../host/finding.ts";
import type { Use } from "../../../host/toolsets.ts";
import { botNeedsIn, channelKindsOf, kindOf } from "../../api/channel_traits.ts";
import type { DoctorInput, Shape } from "../../api/manifest.ts";
import { type KeyTraits, traitsOf } from "../../api/server_keys.ts";
import { placeholderProblem } from "./arrivals/greetings.ts";
import { type ModerationServerSettings, SERVER_KEYS } from "./settings/server_settings.ts";

type Problem = Required<Omit<Finding, "check">>;
type CheckInput = DoctorInput<unknown, ModerationServerSettings>;

/** A role, a channel or a person that a setting names. */
interface NamedId extends KeyTraits {
  key: string;
  id: string;
}

/** Each server costs several requests and lines. */
const MAX_SERVERS = 100;
const CORRECT_IT = "Correct it under community in nova.json.";
const DRAG_UP = "Drag the bot's role higher in Server Settings, under Roles.";

/** Checks each server under `community`, and with the use `moderate` every other too, as the first bot that is in it. */
export async function checkServers(input: CheckInput): Promise<Finding[]> {
  const { discord, servers: community, uses } = input;
  const isChosen = uses.includes("moderate");
  if (!isChosen && Object.keys(community).length === 0) return [];
  const found = await discord.discover();
  const joined = isChosen ? found.flatMap(({ servers }) => servers.map(({ id }) => id)) : [];
  const guildIds = [...new Set([...Object.keys(community), ...joined])];
  const findings = guildIds.slice(0, MAX_SERVERS).map(async (guildId): Promise<Finding[]> => {
    const check = `community ${guildId}`;
    const present = found.find(({ servers }) => servers.some(({ id }) => id === guildId));
    // A bot that could not list its servers may be in this one, and has a finding of its own.
    const bot = (present ?? (found.some(({ error }) => error) ? undefined : found[0]))?.bot.cached;
    if (!bot) return [];
    try {
      if (present) return await checkServer(bot, guildId, input);
      const invite = inviteLink((await bot.application()).id, [...uses, "moderate"]);
      return [{ check, status: "fail", detail: "The bot is not in it.", fix: `Open ${invite}` }];
    } catch (error) {
      return [findingFromError(check, "fail", asDiscordError(error).message, "Check the network, and try again.")];
    }
  });
  const detail = `${guildIds.length - MAX_SERVERS} servers were not checked`;
  const unchecked: Finding[] = guildIds.length > MAX_SERVERS ? [{ check: "community", status: "ok", detail }] : [];
  return [...(await Promise.all(findings)).flat(), ...unchecked];
}

async function checkServer(bot: Bot, guildId: string, { servers, serverKeys, uses }: CheckInput): Promise<Finding[]> {
  const settings = servers[guildId] ?? z.object(SERVER_KEYS).parse({});
  const named = namedIds(settings, serverKeys);
  const [membership, { id: applicationId }] = await Promise.all([membershipOf(bot, guildId), bot.application()]);
  const problems = [
    ...permissionProblems(membership, settings, uses, applicationId),
    ...await intentProblems(bot, settings, applicationId),
    ...templateProblems(settings),
    ...missingRoles(membership, named),
    ...rankProblems(membership, settings),
    ...await channelProblems(bot, guildId, named),
  ];
  const check = `community ${membership.guild.name}`;
  return problems.length > 0
    ? problems.map((problem) => ({ check, ...problem }))
    : [{ check, status: "ok", detail: "the bot can moderate it" }];
}

function permissionProblems(
  { guild, member }: BotMembership,
  { logChannel, bannedWords, blockInvites, mentionLimit, spamAction, joinRole }: ModerationServerSettings,
  uses: Use[],
  applicationId: string,
): Problem[] {
  const missing = missingFrom(permissionsOf(member, guild), MODERATING);
  if (missing.length === 0) return [];
  const moderates = uses.includes("moderate") || logChannel || joinRole || bannedWords.length > 0 || blockInvites ||
    mentionLimit > 0 || spamAction === "ban" || spamAction === "timeout";
  return [{
    status: moderates ? "fail" : "warn",
    detail: `To moderate, the bot's role lacks ${permissionNames(missing)}.`,
    fix: `Allow that in Server Settings, or open ${inviteLink(applicationId, [...uses, "moderate"])}`,
  }];
}

async function intentProblems(bot: Bot, settings: ModerationServerSettings, applicationId: string): Promise<Problem[]> {
  if (!await intentWarning(bot, "Server Members")) return [];
  return [{
    status: settings.welcome || settings.goodbye || settings.joinRole ? "fail" : "warn",
    detail: "Server Members is off, and welcome, goodbye and joinRole need it.",
    fix: `Turn on "Server Members Intent" at ${botPage(applicationId)}`,
  }];
}

function templateProblems({ welcome = "", goodbye = "" }: ModerationServerSettings): Problem[] {
  return Object.entries({ welcome, goodbye }).flatMap(([key, template]) => {
    const problem = placeholderProblem(template);
    return problem ? [{ status: "warn", detail: `${key}: ${problem}`, fix: CORRECT_IT }] : [];
  });
}

function missingRoles({ guild }: BotMembership, named: NamedId[]): Problem[] {
  return named
    .filter(({ names, id }) => names === "role" && !guild.roles.some((role) => role.id === id))
    .map(({ key, id }) => ({ status: "fail", detail: `${key} names ${id}, which is no role there.`, fix: CORRECT_IT }));
}

function rankProblems(
  membership: BotMembership,
  { joinRole, moderatorRoles, adminRoles }: ModerationServerSettings,
): Problem[] {
  const { id: everyone, roles } = membership.guild;
  const canBeGiven = ({ id, managed }: APIRole): boolean => !managed && id !== everyone;
  // A staff role above the bot's is no problem, since the bot is not meant to moderate staff.
  const isStaff = ({ id, permissions }: APIRole): boolean =>
    moderatorRoles.includes(id) || adminRoles.includes(id) ||
    permissionsIn(BigInt(permissions)).some((name) => name === "Administrator" || MODERATING.includes(name));

  const problems: Problem[] = [];
  const joining = roles.find(({ id }) => id === joinRole);
  if (joining && !canBeGiven(joining)) {
    problems.push({ status: "fail", detail: `joinRole is ${joining.name}, which nobody can give.`, fix: CORRECT_IT });
  } else if (joining && !outranks(membership, joining)) {
    const detail = `joinRole is ${joining.name}, which is not below the bot's highest role.`;
    problems.push({ status: "fail", detail, fix: DRAG_UP });
  }
  const above = roles.filter((role) => role !== joining && canBeGiven(role) && !isStaff(role))
    .filter((role) => !outranks(membership, role)).map(({ name }) => name);
  if (above.length > 0) {
    const detail = `The bot cannot moderate people with a role that is not below its own: ${above.join(", ")}.`;
    problems.push({ status: "warn", detail, fix: DRAG_UP });
  }
  return problems;
}

async function channelProblems(bot: Bot, guildId: string, named: NamedId[]): Promise<Problem[]> {
  // The channels that Nova posts in by itself come first, since nobody is there to notice a failure.
  const channels = named.filter(({ names }) => names === "channel")
    .sort((a, b) => Number(b.isActedOn ?? false) - Number(a.isActedOn ?? false));
  const problems = channels.map(async ({ key, id, ...traits }): Promise<Problem[]> => {
    const channel = await bot.channel(id).catch(asDiscordError);
    if (channel instanceof DiscordError && ["unreachable", "rate_limited"].includes(channel.kind)) throw channel;
    if (channel instanceof DiscordError || channel.guild_id !== guildId) {
      const detail = `${key} names ${id}, which is no channel that the bot can see there.`;
      return [{ status: "fail", detail, fix: `Let the bot see it, or correct it under community in nova.json.` }];
    }
    if (!channelKindsOf(traits).includes(kindOf(channel))) {
      const detail = `${key} names ${channelLabel(channel)}, and cannot be a ${kindOf(channel)} channel.`;
      return [{ status: "fail", detail, fix: CORRECT_IT }];
    }
    const missing = await missingPermissions(bot, channel, botNeedsIn(channel, traits));
    if (missing.length === 0) return [];
    const detail = `${key} names ${channelLabel(channel)}, where the bot lacks ${permissionNames(missing)}.`;
    return [{ status: "fail", detail, fix: "Allow that for the bot's role in the channel's settings." }];
  });
  return (await Promise.all(problems)).flat();
}

/** The IDs in the settings of every feature, so that one check covers a server and can call it sound. */
function namedIds(settings: ModerationServerSettings, serverKeys: Shape): NamedId[] {
  return Object.entries(serverKeys).flatMap(([key, schema]) => {
    const traits = traitsOf(schema);
    const ids: string | string[] = (traits.names && Reflect.get(settings, key)) ?? [];
    return [ids].flat().map((id) => ({ ...traits, key, id }));
  });
}
