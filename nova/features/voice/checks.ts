// What `doctor` checks for calls. Each of `voiceChannels` is also checked by its traits, with the server's other settings.
import { membershipOf } from "../../../gateway/access.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { listCandidates } from "../../../gateway/names/match.ts";
import { type Channel, isVoice } from "../../../gateway/protocol/channel.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { missingFrom, type Permission, permissionNames, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { type Finding, findingFromError } from "../../../host/finding.ts";
import type { DoctorInput } from "../../api/manifest.ts";
import { NEEDED_TO_JOIN } from "./calls/obstacles.ts";
import { DEFAULT_SETTINGS, type VoiceServerSettings } from "./settings/settings.ts";

/** Each server costs three requests. Community servers come first. */
const MAX_SERVERS = 25;

const STILL_OFF: Finding = {
  check: "calls",
  status: "warn",
  detail: "The bot was set up for calls, but they are off.",
  fix: 'In nova.json, set "voice" and "speech", and remove "calls": false if it is there.',
};

type Problem = Omit<Finding, "check">;

export async function checkServers(
  { discord, servers, isOn, uses }: DoctorInput<unknown, VoiceServerSettings>,
): Promise<Finding[]> {
  if (!isOn) {
    if (Object.values(servers).every(({ voice }) => voice === "off")) return uses.includes("calls") ? [STILL_OFF] : [];
    const detail = "A server's voice is on, but calls is false.";
    return [{ check: "calls", status: "warn", detail, fix: "Remove calls from nova.json." }];
  }
  const found = (await discord.discover()).flatMap(({ bot, servers }) => servers.map((one) => ({ ...one, bot })));
  const all = [...Map.groupBy(found, ({ id }) => id).values()].flatMap((same) => same.slice(0, 1))
    .sort((a, b) => Number(b.id in servers) - Number(a.id in servers));
  const findings = await Promise.all(
    all.slice(0, MAX_SERVERS).map(async ({ id, name, bot }): Promise<Finding[]> => {
      const check = `calls in ${name}`;
      try {
        return (await checkServer(bot.cached, id, servers[id] ?? DEFAULT_SETTINGS)).map((one) => ({ check, ...one }));
      } catch (error) {
        return [findingFromError(check, "fail", asDiscordError(error).message, "Check the network, and try again.")];
      }
    }),
  );
  const unchecked: Finding = {
    check: "calls",
    status: "ok",
    detail: `${all.length - MAX_SERVERS} servers were not checked`,
  };
  return [...findings.flat(), ...all.length > MAX_SERVERS ? [unchecked] : []];
}

async function checkServer(bot: Bot, guildId: string, settings: VoiceServerSettings): Promise<Problem[]> {
  const [{ guild, member }, listed] = await Promise.all([membershipOf(bot, guildId), bot.channels(guildId)]);
  const lacksIn = (channel: Channel): Permission[] =>
    missingFrom(permissionsOf(member, guild, channel), [...NEEDED_TO_JOIN, "Speak"]);
  // A channel that is hidden from the bot was meant to be.
  const channels = listed.filter((one) =>
    isVoice(one) && one.id !== guild.afk_channel_id && !lacksIn(one).includes("ViewChannel")
  );
  const blocked = channels.filter((one) => lacksIn(one).length > 0);
  const isUseless = settings.voice !== "off" && blocked.length === channels.length;
  const fix = "Allow that for the bot's role, in Server Settings or in the channel's own.";
  const problems = [...Map.groupBy(blocked, (one) => permissionNames(lacksIn(one)))].map(([lacks, some]): Problem => ({
    status: isUseless ? "fail" : "warn",
    detail: `The bot lacks ${lacks} in ${listCandidates(some.map(({ name }) => `#${name}`))}.`,
    fix,
  }));
  if (isUseless && channels.length === 0) {
    problems.push({ status: "fail", detail: "The bot has View Channel in no voice channel.", fix });
  }
  if (settings.voice === "auto" && settings.voiceChannels.length === 0) {
    const detail = "voice is auto, but nova.json names no voiceChannels.";
    problems.push({ status: "warn", detail, fix: "Name them there, unless they were set by command." });
  }
  if (problems.length > 0 || channels.length === 0) return problems;
  return [{ status: "ok", detail: "the bot can connect and speak in every voice channel that it sees" }];
}
