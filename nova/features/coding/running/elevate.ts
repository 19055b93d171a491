import { HOUR_MS } from "../../../../gateway/time/time.ts";
import { matchesSecret } from "../../../../host/secret.ts";
import { UserError } from "../../../../host/user_error.ts";
import { principalOf } from "../../../api/actor.ts";
import type { Proposal } from "../../../api/approvals.ts";
import type { Feature } from "../../../api/feature.ts";
import { plainText } from "../../../api/plain_text.ts";
import { type ServerCall, serverCommands } from "../../../api/server_command.ts";
import { ELEVATIONS } from "../../../api/services/elevations.ts";
import { SlidingWindow } from "../../../api/sliding_window.ts";
import { timestampTag, waitEndTag } from "../../../api/timestamp_tag.ts";
import { asCodeList } from "../../../api/wording.ts";
import type { CodingServerSettings } from "../settings/server_settings.ts";
import type { CodingPlan } from "../settings/plan.ts";
import type { CodingService } from "./service.ts";
import type { CodingContext } from "../sessions/sessions.ts";

const TRIES_EACH = 5;
const TRIES_IN_SERVER = 20;
/** The most elevations that may wait for approval, so that the owner's own proposals still have room. */
const MAX_WAITING = 5;

/** The payload of an elevation's proposal. */
interface Elevation {
  guildId: string;
  userId: string;
  /** Where the member is told. */
  channelId: string;
  minutes: number;
  workspaces: string[];
}

/** The IDs of the workspaces that a server's elevated members may use. */
export function workspacesOpenIn({ settings }: CodingContext, guildId: string): string[] {
  return settings.elevation[guildId]?.workspaces ?? [];
}

/** Lets a member use coding sessions for a while, by the owner's key or approval. */
export function openElevation(coding: CodingService): Required<Pick<Feature, "commands" | "approvalHandlers">> {
  const { context, elevations } = coding;
  const { approvals, messenger: { notifications }, discord: { bot } } = context;
  const waiting = (): Proposal[] => approvals.pending().filter(({ kind }) => kind === "elevation");
  const askedBy = (userId: string): Proposal[] =>
    waiting().filter(({ payload }) => (payload as Elevation).userId === userId);
  const tries = new SlidingWindow(HOUR_MS);

  context.services.provide(ELEVATIONS, elevations);
  context.on("userErase", (userId) => {
    for (const { id } of askedBy(userId)) approvals.decline(id);
    for (const guildId of context.servers.ids) elevations.end(guildId, userId);
    coding.runDue();
  });

  const isOnIn = (guildId: string): boolean => workspacesOpenIn(context, guildId).length > 0;
  const grant = ({ guildId, userId, minutes, workspaces }: Elevation): string => {
    const until = Date.now() + minutes * 60_000;
    elevations.grant(guildId, userId, until);
    return `<@${userId}> can use \`/code start\` in ${asCodeList(workspaces)} until ${timestampTag(until, "t")}.`;
  };

  const start = async (
    { id, actor, guildId, channelId, serverSettings, given: { key } }: ServerCall<CodingPlan, CodingServerSettings>,
  ): Promise<{ text: string }> => {
    const workspaces = workspacesOpenIn(context, guildId);
    if (actor.kind === "owner") throw new UserError("You are my owner, and need no elevation.");
    if (actor.isElevated) throw new UserError("You are elevated already.");
    const elevation = { guildId, userId: actor.id, channelId, minutes: serverSettings.elevationMinutes, workspaces };
    // Keys and approvals are counted apart, so that someone who guesses cannot shut the other way too.
    const until = tries.fullUntil(actor.id, TRIES_EACH) ??
      (key ? tries.fullUntil(guildId, TRIES_IN_SERVER) : undefined);
    if (until) throw new UserError(`That is too many tries. Try again ${waitEndTag(until, "R")}.`);
    tries.add(actor.id);
    if (key && matchesSecret(key, context.settings.elevation[guildId]?.key)) {
      const text = grant(elevation);
      notifications.add(`${id} elevated`, { text: `With your key, ${text} \`/elevate end\` there stops that.` });
      return { text };
    }
    if (key) {
      tries.add(guildId);
      throw new UserError("That is not the key. Leave it out to ask my owner.");
    }
    if (askedBy(actor.id).length > 0) return { text: "I have asked my owner already." };
    if (waiting().length >= MAX_WAITING) {
      throw new UserError("My owner has too many such requests waiting. Try again later.");
    }
    const [{ username }, { name }] = await Promise.all([
      bot.cached.user(actor.id),
      bot.cached.server(guildId),
    ]);
    const summary = `Let ${plainText(username)} of ${
      plainText(name)
    } run a coding agent on your machine for ${elevation.minutes} minutes.`;
    await approvals.propose({ kind: "elevation", payload: elevation, summary, requestId: id });
    return { text: "I have asked my owner, and will say so here if they agree." };
  };

  return {
    approvalHandlers: {
      elevation(elevation: Elevation, id) {
        const text = grant(elevation);
        notifications.add(`${id} elevated`, { channelId: elevation.channelId, text });
        return text;
      },
    },
    commands: serverCommands(context, [
      {
        name: "elevate start",
        description: "Get to use coding sessions for a while, with the owner's key or approval",
        level: "member",
        needsChat: true,
        isOnIn,
        options: [{ name: "key", description: "Nobody else sees it. Without it, the owner is asked" }],
        run: start,
      },
      {
        name: "elevate end",
        description: "End an elevation, and clear its coding sessions",
        level: "member",
        needsChat: true,
        isOnIn,
        options: [{ name: "member", description: "For Nova's owner: whose; by default your own", type: "User" }],
        run(call) {
          const { actor, guildId, given: { member = actor.id } } = call;
          if (member !== actor.id && actor.kind !== "owner") {
            throw new UserError("Only Nova's owner can end someone else's.");
          }
          if (!elevations.has(guildId, member)) return { text: "There is no elevation to end." };
          elevations.end(guildId, member);
          context.conversations.drop((one) => one.guildId === guildId && principalOf(one.actor).id === member);
          coding.runDue();
          return { text: "Ended. Its sessions are stopped and cleared." };
        },
      },
    ]),
  };
}
