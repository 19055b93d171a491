// Who may bring Nova into a call or send it away, however they ask.
import { UserError } from "../../../../host/user_error.ts";
import { isAtLeast, type Member, type Owner } from "../../../api/actor.ts";
import type { Calls } from "../calls/calls.ts";
import { limitationsOf } from "../calls/limitations.ts";
import type { LiveCall } from "../calls/live_call.ts";
import { type VoiceContext, voiceSettingsOf } from "../settings/context.ts";

/** Nobody is heard until the notice has been posted and said, which takes a few seconds. */
const NOTICE_MS = 25_000;

export interface CallRequest {
  actor: Owner | Member;
  /** Undefined in a DM. */
  guildId?: string;
}

const isStaff = (actor: Owner | Member): boolean =>
  actor.kind === "owner" || (isAtLeast(actor.level, "moderator") && !actor.isTimedOut);

/** Joins the asker's channel, if they may ask for that. */
export async function enterFor(
  context: VoiceContext,
  calls: Calls,
  { actor, guildId }: CallRequest,
): Promise<{ call: LiveCall; wasConnected: boolean }> {
  const { states } = calls.gateway;
  if (actor.kind === "member") assertMayInvite(context, actor);
  const place = (guildId ? [guildId] : states.guildIds)
    .map((id) => ({ guildId: id, channelId: states.of(id, actor.id)?.channel_id ?? "" }))
    .find(({ channelId }) => channelId);
  if (!place) throw new UserError(`Join a voice channel${guildId ? " in this server" : ""} first, and ask me again.`);

  const present = calls.in(place.guildId);
  const isThere = present?.channelId === place.channelId;
  if (present && !isThere && !isStaff(actor) && states.isOccupied(present.guildId, present.channelId)) {
    // That channel may be hidden from the asker, so it is not named.
    throw new UserError("I am in another call in this server, and can be in only one. A moderator can move me.");
  }
  const wasConnected = isThere && present.isConnected;
  return { call: await calls.join(place, actor.kind), wasConnected };
}

/** Joins the asker's channel, and says so once Nova can hear there. */
export async function joinFor(context: VoiceContext, calls: Calls, request: CallRequest): Promise<string> {
  const { actor } = request;
  const { call, wasConnected } = await enterFor(context, calls, request);
  if (!call.isIgnored(actor.id)) await call.untilTold(actor.id, NOTICE_MS);
  if (call.signal.aborted) throw new UserError(`I was in <#${call.channelId}> only for a moment, and have left.`);
  if (call.isUntold(actor.id) && !call.isIgnored(actor.id)) {
    return `I am in <#${call.channelId}>, but not listening yet: I must first post there that I am transcribing.`;
  }
  const [wake] = call.settings.wakePhrases;
  const isAlone = actor.kind === "owner" && call.people.every(({ id, isBot }) => isBot || id === actor.id);
  const howToAsk = call.isIgnored(actor.id)
    ? "You have opted out, so I do not hear you. `/voice optin` changes that."
    : isAlone
    ? "While it is only us, just talk."
    : wake && `Say "${wake}", and then your question.`;
  const limitations = limitationsOf(call, context);
  const news = wasConnected ? `I am in <#${call.channelId}> already.` : `Joined <#${call.channelId}>.`;
  if (call.ownState?.deaf) return [`I am in <#${call.channelId}>.`, ...limitations].join(" ");
  return [news, howToAsk, ...limitations].filter(Boolean).join(" ");
}

function assertMayInvite(context: VoiceContext, { guildId, level, isTimedOut, isBot }: Member): void {
  const settings = context.servers.settingsOf(guildId);
  if (!settings) throw new UserError("Only my owner can bring me into a call here.");
  if (settings.voice === "off") {
    throw new UserError(
      "Only my owner can bring me into a call here. An admin can change that with `/community set voice invited`.",
    );
  }
  if (!isAtLeast(level, "guest") || isTimedOut || isBot) {
    throw new UserError("Only those who may chat with me here can bring me into a call.");
  }
}

/** Leaves, and stays out. Anyone who is in the call may ask, since it is their speech that is transcribed. */
export async function leaveFor(context: VoiceContext, calls: Calls, { actor, guildId }: CallRequest): Promise<string> {
  const isInside = calls.in(guildId)?.people.some(({ id }) => id === actor.id);
  if (!isStaff(actor) && !isInside) {
    throw new UserError(
      calls.in(guildId) ? "Only someone in the call, or a moderator, can send me away." : "I am not in a call here.",
    );
  }
  const guildIds = guildId ? [guildId] : calls.all.map((call) => call.guildId);
  if (guildIds.length === 0) return "I am not in a call.";
  const replies = await Promise.all(guildIds.map(async (id) => {
    const [call, isAutomatic] = [calls.in(id), voiceSettingsOf(context, id).voice === "auto"];
    if (!call && !isAutomatic) return "I am not in a call here.";
    const isOut = await calls.dismiss(id);
    const news = !call
      ? "I am not in a call here."
      : isOut
      ? `Left <#${call.channelId}>.`
      : `I have stopped listening in <#${call.channelId}>, but Discord may show me there for a while.`;
    return `${news} I will stay out until someone uses \`/voicejoin\`.`;
  }));
  return replies.join("\n");
}
