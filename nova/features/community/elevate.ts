import { HOUR_MS } from "../../../gateway/time/time.ts";
import { isSecret } from "../../../host/secret.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Proposal } from "../../core/approvals/proposal.ts";
import type { Command } from "../../api/command.ts";
import { inCode } from "../../api/nearest.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Feature } from "../../api/feature.ts";
import { type Parts, wake } from "../../core/runtime/parts.ts";
import type { Nova } from "../../core/environment.ts";
import { type ServerCall, serverCommands } from "../../api/server_command.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";

const TRIES_EACH = 5;
const TRIES_IN_SERVER = 20;
/** The owner's own proposals need room too. */
const MAX_WAITING = 5;

interface Elevation {
  guildId: string;
  userId: string;
  /** Where the member is told. */
  channelId: string;
  minutes: number;
  workspaces: string[];
}

export function workspacesOpenIn({ plan }: Nova, guildId: string): string[] {
  return plan.configuration.settings.community?.[guildId]?.workspaces ?? [];
}

export function elevationsAskedBy(userId: string, { approvals }: Parts): Proposal[] {
  return approvals.pending().filter(({ kind, payload }) =>
    kind === "elevation" && (payload as Elevation).userId === userId
  );
}

/** Lets a member code for a while, by the owner's key or approval. */
export function elevationFeature(parts: Parts): Feature {
  const { nova, approvals, courier } = parts;
  const { elevations } = nova.community;
  const tries = new SlidingWindow(HOUR_MS);

  const isOnIn: Command["isOnIn"] = (_, guildId) => workspacesOpenIn(nova, guildId).length > 0;
  const grant = ({ guildId, userId, minutes, workspaces }: Elevation): string => {
    const until = Date.now() + minutes * 60_000;
    elevations.grant(guildId, userId, until);
    return `<@${userId}> can use \`/code start\` in ${inCode(workspaces)} until <t:${Math.floor(until / 1000)}:t>.`;
  };

  const start = async (
    { id, person, guildId, channelId, settings, given: { key } }: ServerCall,
  ): Promise<{ text: string }> => {
    const workspaces = workspacesOpenIn(nova, guildId);
    if (person.isOwner) throw new UserError("You are my owner, and need no elevation.");
    if (person.isElevated) throw new UserError("You are elevated already.");
    const elevation = { guildId, userId: person.id, channelId, minutes: settings.elevationMinutes, workspaces };
    // Keys and approvals are counted apart, so that someone who guesses cannot shut the other way too.
    const until = tries.fullUntil(person.id, TRIES_EACH) ??
      (key ? tries.fullUntil(guildId, TRIES_IN_SERVER) : undefined);
    if (until) throw new UserError(`That is too many tries. Try again <t:${Math.ceil(until / 1000)}:R>.`);
    tries.add(person.id);
    if (key && isSecret(key, nova.plan.elevationKeys[guildId])) {
      const text = grant(elevation);
      courier.write(`${id} elevated`, { text: `With your key, ${text} \`/elevate end\` there stops that.` });
      return { text };
    }
    if (key) {
      tries.add(guildId);
      throw new UserError("That is not the key. Leave it out to ask my owner.");
    }
    if (elevationsAskedBy(person.id, parts).length > 0) return { text: "I have asked my owner already." };
    if (approvals.pending().filter(({ kind }) => kind === "elevation").length >= MAX_WAITING) {
      throw new UserError("My owner has too many such requests waiting. Try again later.");
    }
    const [{ username }, { name }] = await Promise.all([
      nova.bot.cached.user(person.id),
      nova.bot.cached.server(guildId),
    ]);
    const summary = `Let ${plain(username)} of ${
      plain(name)
    } run a coding agent on your machine for ${elevation.minutes} minutes.`;
    await approvals.propose({ kind: "elevation", payload: elevation, summary, requestId: id });
    return { text: "I have asked my owner, and will say so here if they agree." };
  };

  return {
    deeds: {
      elevation(elevation: Elevation, id) {
        const text = grant(elevation);
        courier.write(`${id} elevated`, { channelId: elevation.channelId, text });
        return text;
      },
    },
    commands: serverCommands([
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
        description: "End that, and clear its sessions",
        level: "member",
        needsChat: true,
        isOnIn,
        options: [{ name: "member", description: "For Nova's owner: whose; by default your own", type: "User" }],
        run(call) {
          const { person, guildId, queue, given: { member = person.id } } = call;
          if (member !== person.id && !person.isOwner) throw new UserError("Only Nova's owner can end someone else's.");
          if (!elevations.has(guildId, member)) return { text: "There is no elevation to end." };
          elevations.end(guildId, member);
          queue.dismiss(member, (where) => where.guildId === guildId);
          wake(call);
          return { text: "Ended. Its sessions are stopped and cleared." };
        },
      },
    ]),
  };
}
