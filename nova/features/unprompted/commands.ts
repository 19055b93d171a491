import { hasName, idIn } from "../../../gateway/names/match.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command, CommandOption, Reply } from "../../api/command.ts";
import { plainExcerpt, plainText } from "../../api/plain_text.ts";
import { type ServerCall, serverCommands } from "../../api/server_command.ts";
import { MODERATION } from "../../api/services/moderation.ts";
import { timestampTag, waitEndTag } from "../../api/timestamp_tag.ts";
import { countOf } from "../../api/wording.ts";
import type { UnpromptedContext } from "./context.ts";
import type { UnpromptedSettings } from "./manifest.ts";
import { isOpen, KIND_NAMES, OUTCOME_NAMES, type Overview, overviewFor, type TopicRow } from "./overview.ts";
import type { Decision } from "./state.ts";
import { StateStore } from "./state_store.ts";

type PressureCall = ServerCall<unknown, UnpromptedSettings>;
type Mode = UnpromptedSettings["proactiveMode"];
type Changes = Partial<Record<keyof UnpromptedSettings, unknown>>;

const SHOWN = 5;
const ADD: CommandOption = { name: "add", description: "A channel to add to those that are named", type: "Channel" };

export const QUIET_HOURS: Record<string, number> = {
  "30 minutes": 0.5,
  "1 hour": 1,
  "4 hours": 4,
  "1 day": 24,
  "1 week": 168,
};

export function pressureCommands(context: UnpromptedContext): Command[] {
  return serverCommands(context, [
    {
      name: "pressure show",
      description: "Show what Nova may speak up about, and what became of its last drafts",
      level: "moderator",
      run: async (call) => ({ text: describe(await overviewOf(call), call.guildId) }),
    },
    {
      name: "pressure on",
      description: "Let Nova speak unprompted in the named channels",
      level: "admin",
      options: [ADD],
      run: (call) => switchOn(call, "on"),
    },
    {
      name: "pressure shadow",
      description: "Only record what Nova would have said unprompted, in every named channel",
      level: "admin",
      options: [ADD],
      run: (call) => switchOn(call, "shadow"),
    },
    {
      name: "pressure off",
      description: "Stop Nova from speaking unprompted",
      level: "admin",
      options: [{ name: "only", description: "One channel to stop in, as #name or its ID" }],
      run: switchOff,
    },
    {
      name: "pressure quiet",
      description: "Keep Nova from speaking unprompted for a while",
      level: "moderator",
      options: [{ name: "for", description: "1 hour, unless you choose", choices: Object.keys(QUIET_HOURS) }],
      run: startQuiet,
    },
    { name: "pressure resume", description: "End quiet mode early", level: "moderator", run: endQuiet },
  ]);
}

const overviewOf = ({ context, actor, channelId }: PressureCall): Promise<Overview> =>
  overviewFor(context, actor, { hereId: channelId });

/** The reply to a change. It is read back, so it tells what is in force and what still stands in the way. */
async function stateAfter(call: PressureCall): Promise<Reply> {
  const overview = await overviewOf(call).catch(() => undefined);
  if (overview) return { text: headOf(overview).join("\n") };
  return { text: "That is saved, but Discord did not answer when I checked the channels. Try `/pressure show`." };
}

async function save({ context, guildId }: PressureCall, changes: Changes, basedOn?: Changes): Promise<void> {
  const [refusal] = Object.values((await context.servers.save(guildId, changes, { basedOn })).refused);
  if (refusal) throw new UserError(refusal);
}

async function switchOn(call: PressureCall, mode: Mode): Promise<Reply> {
  const { context: { servers }, guildId, serverSettings: { proactiveChannels }, given: { add } } = call;
  if (!add && proactiveChannels.length === 0) {
    throw new UserError(`No channel is named yet. Choose one with \`add\`, as in \`/pressure ${mode} add:#help\`.`);
  }
  const before = servers.changesOf(guildId).proactiveMode;
  // Shadow comes before the channel and on after it, so that Nova never speaks between the two changes.
  if (mode === "shadow") await save(call, { proactiveMode: mode });
  const added = add ? await addChannel(call, add) : undefined;
  await save(call, { proactiveMode: added?.failed ? before : mode });
  return added?.failed ? added : stateAfter(call);
}

/** Goes through `/community set`, so that a channel meets the same checks however it is named. */
function addChannel(call: PressureCall, channel: string): Promise<Reply> {
  const { context: { commands }, guildId, serverSettings } = call;
  const set = commands.inServer(guildId).find(({ name }) => name === "community set");
  if (!set) throw new UserError("This server's settings cannot be changed from Discord.");
  const value = [...serverSettings.proactiveChannels, channel].join(",");
  return commands.run(set, { ...call, fields: { setting: "proactiveChannels", value } });
}

async function switchOff(call: PressureCall): Promise<Reply> {
  const { context: { servers, discord: { bot } }, guildId, given: { only } } = call;
  if (!only) {
    await save(call, { proactiveMode: "off" });
    return stateAfter(call);
  }
  const [{ channelIds }, channels] = await Promise.all([overviewOf(call), bot.channels(guildId)]);
  const wanted = [idIn(only.trim(), "#"), ...channels.filter((one) => hasName(one, only, "#")).map(({ id }) => id)];
  const matches = channelIds.filter((id) => wanted.includes(id));
  if (matches.length !== 1) {
    throw new UserError(
      `\`only\` takes one of the named channels that you can see: ${mentions(channelIds) || "none"}.`,
    );
  }
  const named = servers.settingsOf(guildId)?.proactiveChannels;
  await save(call, { proactiveChannels: named?.filter((id) => id !== matches[0]) }, { proactiveChannels: named });
  return stateAfter(call);
}

function startQuiet(call: PressureCall): Reply {
  const { for: length = "1 hour" } = call.given;
  const hours = Object.hasOwn(QUIET_HOURS, length) && QUIET_HOURS[length];
  if (!hours) throw new UserError(`\`for\` takes one of: ${Object.keys(QUIET_HOURS).join(", ")}.`);
  const until = call.context.clock.now() + hours * HOUR_MS;
  setQuiet(call, until, `asked Nova not to speak unprompted until ${waitEndTag(until, "f")}.`);
  return { text: `${quietLine(until)} Nova still answers when asked, and still reports safety concerns.` };
}

async function endQuiet(call: PressureCall): Promise<Reply> {
  const { quietUntil = 0 } = new StateStore(call.context.store).read(call.guildId);
  if (quietUntil <= call.context.clock.now()) throw new UserError("Quiet mode is not on.");
  setQuiet(call, undefined, "ended Nova's quiet mode.");
  return { text: `Quiet mode has ended. ${(await stateAfter(call)).text}` };
}

function setQuiet({ context, guildId, actor, id }: PressureCall, until: number | undefined, logged: string): void {
  new StateStore(context.store).change(guildId, (state) => state.quietUntil = until);
  context.services.get(MODERATION)?.notifyStaff(guildId, `quiet:${id}`, `<@${actor.id}> ${logged}`);
}

const mentions = (channelIds: string[]): string => channelIds.map((id) => `<#${id}>`).join(", ");

const quietLine = (until: number): string =>
  `**Quiet** until ${waitEndTag(until, "f")}, or until a moderator uses \`/pressure resume\`.`;

function headOf({ mode, channelIds, hiddenChannels, quietUntil, warnings }: Overview): string[] {
  const hidden = hiddenChannels > 0 && `${countOf(hiddenChannels, "channel")} that you cannot see`;
  const where = [mentions(channelIds), hidden].filter(Boolean).join(" and ");
  const lines = {
    on: `Speaking unprompted is **on** in ${where}.`,
    shadow: `Speaking unprompted is in **shadow** in ${where}: Nova only records what it would have said.`,
    off: `Speaking unprompted is **off**. An admin's \`/pressure on\` turns it on in ${where}.`,
  };
  return [
    where ? lines[mode] : "Speaking unprompted is **off**. An admin can try it with `/pressure shadow add:#channel`.",
    ...quietUntil ? [quietLine(quietUntil)] : [],
    ...warnings.map((warning) => `⚠️ ${warning}`),
  ];
}

function describe(overview: Overview, guildId: string): string {
  const { energy, pressureNeeded, budgets: { hour, day, calls }, decisions } = overview;
  const topics = overview.topics.filter(isOpen);
  if (overview.channelIds.length + overview.hiddenChannels + decisions.length === 0) return headOf(overview).join("\n");
  const needed = pressureNeeded ? `so a topic needs a pressure of ${pressureNeeded}` : "too low to speak";
  return [
    ...headOf(overview),
    `Posts: ${hour.used} of ${hour.limit} this hour, ${day.used} of ${day.limit} in 24 hours. ` +
    `Model calls: ${calls.used} of ${calls.limit}.`,
    `Energy is ${Math.floor(energy * 100)}%, ${needed}.`,
    ...section("Topics", topics, topicLine),
    ...section("Last drafts", decisions, (decision) => decisionLine(decision, guildId)),
  ].join("\n");
}

function section<Item>(title: string, items: Item[], line: (item: Item) => string): string[] {
  const count = items.length === 0 ? ": none" : items.length > SHOWN ? ` (${SHOWN} of ${items.length})` : "";
  return [`\n**${title}**${count}`, ...items.slice(0, SHOWN).map(line)];
}

function topicLine({ pressure, dueAt, label, channelId, kind }: TopicRow): string {
  const level = dueAt ? `Due ${timestampTag(dueAt, "R")}` : `**${pressure}**`;
  return `- ${level} · ${plainText(label)} · <#${channelId}> · ${KIND_NAMES[kind]}`;
}

function decisionLine({ at, outcome, label, channelId, messageId, reason, text }: Decision, guildId: string): string {
  const isPosted = outcome === "posted" && messageId !== undefined;
  const place = isPosted ? linkTo(guildId, channelId, messageId) : `<#${channelId}>`;
  const head = `- **${OUTCOME_NAMES[outcome]}** ${timestampTag(at, "R")} · ${plainText(label)} · ${place}`;
  if (isPosted) return head;
  const quoted = text ? `\n  > ${plainExcerpt(text, 120)}` : "";
  return `${head}\n  ${plainText(reason, 200)}${quoted}`;
}
