import { relative } from "node:path";
import type { SavedSession } from "../../../../agents/mod.ts";
import { type Harness, HARNESSES } from "../../../../host/listener/coding_plan.ts";
import { isWithin, realPathOf } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Invocation, Reply } from "../../../api/command.ts";
import { plain } from "../../../core/chat/step_words.ts";
import { openCheckout } from "../checkout.ts";
import type { Seat, Session } from "../sessions.ts";
import type { Studio } from "../studio.ts";
import { bind, type CodeCommand, describeSeat, sessionOf } from "./code_command.ts";

const OFFERED = 8;
const RESUME: Record<Harness, string> = { codex: "codex resume", claude: "claude --resume" };

type Offer = SavedSession & { seat: Seat };

/** Passing a session between Discord and a terminal. */
export const TERMINAL_COMMANDS: CodeCommand[] = [
  {
    name: "code resume-local",
    description: "Take up one of your terminal's recent sessions",
    argument: { name: "id" },
    async run(call, studio) {
      const wanted = call.value.toLowerCase();
      const own = studio.sessions.all().find(({ nativeId }) => wanted && nativeId === wanted);
      if (own?.isHandedBack && own.channelId === call.channelId) return takeUp(own, call, studio);
      if (!wanted && call.isPublic) throw new UserError("Use `/code resume-local`, whose list only you see.");
      const offers = await findOffers(wanted, studio);
      if (!wanted) return listOffers(offers);
      const [offer, another] = offers;
      if (!offer || another) throw new UserError("No one session has that ID. `/code resume-local` lists them.");
      return takeUp({ ...offer.seat, nativeId: offer.id }, call, studio);
    },
  },
  {
    name: "code handback",
    description: "Release the session, and show how to resume it in a terminal",
    async run(call, studio) {
      const session = sessionOf(call, studio);
      studio.assertIdle(session);
      if (!session.nativeId) throw new UserError("This session has had no turn yet, so there is nothing to hand back.");
      const { cwd } = await openCheckout(session, studio.sessions);
      studio.sessions.change(session.id, { isHandedBack: true });
      await studio.pool.close(session.id);
      const command = `cd '${cwd.replaceAll("'", "'\\''")}' && ${RESUME[session.harness]} ${session.nativeId}`;
      return { text: `Released. In a terminal:\n\`\`\`sh\n${command}\n\`\`\`` };
    },
  },
];

async function findOffers(idStart: string, { sessions, pool }: Studio): Promise<Offer[]> {
  const { workspaces, programs } = sessions.plan;
  const held = sessions.all().filter(({ isHandedBack }) => !isHandedBack).map(({ nativeId }) => nativeId);
  const seatOf = (cwd: string, harness: Harness): Seat | undefined => {
    const real = realPathOf(cwd);
    // The innermost, if one is inside another.
    const [workspace] = workspaces.filter((one) => isWithin(one.real, real)).sort((a, b) =>
      b.real.length - a.real.length
    );
    return workspace && { workspaceId: workspace.id, harness, folder: relative(workspace.real, real) };
  };
  const found = await Promise.all(
    HARNESSES.filter((harness) => programs[harness]).map(async (harness) => {
      const isWanted = ({ cwd, id }: SavedSession): boolean =>
        id.startsWith(idStart) && !held.includes(id) && seatOf(cwd, harness) !== undefined;
      return (await pool.agentFor(harness).savedSessions?.(isWanted, OFFERED) ?? []).flatMap((one) => {
        const seat = seatOf(one.cwd, harness);
        return seat ? [{ ...one, seat }] : [];
      });
    }),
  );
  return found.flat().sort((a, b) => b.updatedAt - a.updatedAt).slice(0, OFFERED);
}

function listOffers(offers: Offer[]): Reply {
  const lines = offers.map(({ seat, updatedAt, lastPrompt }, index) =>
    `${index + 1}. ${describeSeat(seat)}, <t:${Math.floor(updatedAt / 1000)}:R>: ${plain(lastPrompt, 100)}`
  );
  return {
    text: lines.join("\n") || "There are no recent sessions inside your workspaces.",
    buttons: offers.map(({ id }, index) => ({
      label: `Resume ${index + 1}`,
      command: "code resume-local",
      value: id,
    })),
  };
}

/** Opening it is the test of whether a terminal still has it, so nothing changes until that has worked. */
async function takeUp(found: Seat & Partial<Session>, call: Invocation, studio: Studio): Promise<Reply> {
  const { sessions, pool } = studio;
  const { channelId = "" } = call;
  const here = sessions.get(found.id ?? channelId);
  if (!found.id && here && here.mode !== "session") {
    throw new UserError("This channel has sessions of its own kind. Resume that one in a thread, or in the DM.");
  }
  if (here) studio.assertIdle(here);
  using _ = studio.hold(channelId);
  const session = here ?? bind(call, studio, found, "session");
  const taken = {
    ...session,
    ...!found.id && { model: undefined, base: undefined, allowed: [] },
    ...found,
    isHandedBack: false,
  };
  try {
    await pool.open(taken, await openCheckout(taken, sessions));
    pool.release(session.id);
  } catch (error) {
    if (!here) sessions.delete(session.id);
    throw error;
  }
  // The place that handed it back must not take it up as well.
  for (const other of sessions.all()) if (other.nativeId === taken.nativeId) sessions.renew(other, call.id);
  sessions.save(taken);
  return { text: `Your messages here now continue that session of ${describeSeat(taken)}.` };
}
