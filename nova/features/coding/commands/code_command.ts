import { PROGRAM_NAMES } from "../../../../agents/mod.ts";
import { HARNESSES } from "../../../../host/listener/coding_plan.ts";
import { UserError } from "../../../../host/user_error.ts";
import { workspacesOpenIn } from "../../community/elevate.ts";
import type { Person } from "../../../api/actor.ts";
import type { Command, Invocation, Option, Reply } from "../../../api/command.ts";
import { plain } from "../../../core/chat/step_words.ts";
import { scopeOf } from "../../../core/access/admission.ts";
import { type Seat, type Session, whyMissing } from "../sessions.ts";
import type { Studio } from "../studio.ts";

/** A row of the command table that is under `/code`, and typed as `code …`. */
export interface CodeCommand extends Omit<Command, "ways" | "run"> {
  run(call: Invocation, studio: Studio): Promise<Reply> | Reply;
}

export const SEAT_OPTIONS: Option[] = [
  {
    name: "workspace",
    description: "Where it works; needed if you have several",
    suggest(call) {
      const member = memberOf(call);
      if (member) return workspacesOpenIn(call.nova, member.guildId);
      return call.nova.plan.coding?.workspaces.map(({ id, name }) => ({ name, value: id })) ?? [];
    },
  },
  { name: "agent", description: "Codex or Claude Code", choices: [...HARNESSES] },
  { name: "model", description: "By default, the agent's own choice" },
];

/** Undefined for the owner. */
export const memberOf = ({ person }: Invocation): Person | undefined => person?.isOwner ? undefined : person;

/** An option's value, as it is typed: one word, or several in quotes. */
export const TYPED_VALUE = /(?:["“'‘][^"”'’]+["”'’],?|\S+)/.source;

export const unquote = (written: string): string => written.replace(/^["“'‘`](.*)["”'’`]$/, "$1");

/**
 * Typed, the options come first, as in `workspace:app agent:claude fix the tests`. A seat's may also come last, but
 * only with no space after the colon, since a request may well end in "model: User".
 */
export function readFields(
  { fields, value }: Invocation,
  ...ownOptions: string[]
): { fields: Record<string, string | undefined>; rest: string } {
  const seats = SEAT_OPTIONS.map(({ name }) => name).join("|");
  const first = new RegExp(`^(${[seats, ...ownOptions].join("|")}): *(${TYPED_VALUE})\\s*`, "i");
  const last = new RegExp(`\\s(${seats}):(${TYPED_VALUE})$`, "i");
  const typed: string[][] = [];
  let rest = value;
  for (let found; (found = first.exec(rest) ?? last.exec(rest));) {
    const [whole, key = "", word = ""] = found;
    typed.push([key.toLowerCase(), unquote(word.replace(/[,.]$/, ""))]);
    rest = (rest.slice(0, found.index) + rest.slice(found.index + whole.length)).trim();
  }
  const given = Object.entries(fields).flatMap(([key, field]) => field ? [[key, `${field}`]] : []);
  return { fields: Object.fromEntries([...typed, ...given]), rest };
}

export function seatFrom({ workspace: named, agent, model }: Record<string, string | undefined>, studio: Studio): Seat {
  const workspace = studio.sessions.workspace(named);
  const missing = whyMissing(workspace);
  if (missing) throw new UserError(missing);
  const installed = HARNESSES.find((one) => studio.sessions.plan.programs[one]) ?? "codex";
  const harness = agent
    ? HARNESSES.find((one) => one === agent.toLowerCase().replace(/[ -]?code$/, ""))
    : workspace.agent ?? installed;
  if (!harness) throw new UserError("The agent is `codex` or `claude`.");
  studio.pool.programOf(harness);
  return { workspaceId: workspace.id, harness, model: readModel(model), folder: "" };
}

export function readModel(written: string | undefined): string | undefined {
  if (!written || written.toLowerCase() === "default") return undefined;
  if (/^\w[\w.:/@[\]-]{0,199}$/.test(written)) return written;
  throw new UserError("That is not a model's name.");
}

/** Makes the command's channel a session's. */
export function bind(call: Invocation, studio: Studio, seat: Seat, mode: Session["mode"]): Session {
  const { channelId = "", guildId, listening } = call;
  if (!scopeOf(channelId, guildId, listening)) {
    throw new UserError("I am not listening here. `nova status` shows where I am.");
  }
  if (studio.serves(channelId)) throw new UserError("This place has a session already. `code detach` ends that.");
  call.nova.inbox.noteTalk(channelId, guildId);
  return studio.sessions.create({ ...seat, id: channelId, title: seat.workspaceId, channelId, guildId, mode });
}

/** The session that a command is about: one that its button names, or else where the caller's messages go. */
export function sessionOf({ channelId, value, nova }: Invocation, studio: Studio): Session {
  const named = /^session:(.+)$/.exec(value)?.[1];
  const session = named ? studio.sessions.get(named) : studio.current(channelId, nova.ownerId);
  if (!session) throw new UserError("That session has been closed.");
  return session;
}

export function describeSeat({ harness, model, workspaceId, folder }: Seat): string {
  return `${PROGRAM_NAMES[harness]}${model ? ` (${plain(model)})` : ""} in ${
    plain([workspaceId, folder].filter(Boolean).join("/"), 200)
  }`;
}
