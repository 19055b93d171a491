import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { calling, echo, turnOf } from "./nova.ts";

const dataOf = ({ home }) => `${home.path}/.local/share/discord-mcp`;

/** The memory.md of a channel, of "everywhere", or by default of the DM. */
export function notesPath(nova, place = "dm") {
  return `${dataOf(nova)}/memory/default-${place.id ?? `${place}-${nova.owner.id}`}/memory.md`;
}

export function writeNotes(nova, text, place) {
  Deno.mkdirSync(dirname(notesPath(nova, place)), { recursive: true });
  Deno.writeTextFileSync(notesPath(nova, place), text);
}

/** The one-line notes in that file. */
export function savedNotes(nova, place) {
  const path = notesPath(nova, place);
  return existsSync(path) ? Deno.readTextFileSync(path).match(/(?<=^- ).*/gm) ?? [] : [];
}

/** The small lines in a channel that tell of a change of notes, or offer one. */
export const linesIn = (channel) =>
  channel.messages.filter(({ author, content }) => author.bot && /^-# .*`/.test(content));

export const press = async (nova, message, label) => (await message.press(nova.owner, label).reply).content;

/** The reply to `/memory <action>`. */
export const memory = async (nova, action, channel = nova.dm) =>
  (await channel.command(nova.owner, nova.bot, "memory", action ? { action } : {}).reply).content;

/** The turn that the model gets for the owner's next message there. */
export async function nextTurn(nova, channel = nova.dm) {
  nova.model.script = echo;
  await nova.ask(channel, channel === nova.dm ? "hi" : `${nova.mention} hi`);
  return turnOf(nova.last());
}

/** The owner writes these words, and the model calls `nova_remember`, after any calls in `first`. Gives its result. */
export async function remembering(nova, words, input, { channel = nova.dm, first = [], ...extras } = {}) {
  nova.model.script = calling(...first, ["nova_remember", input]);
  await nova.ask(channel, channel === nova.dm ? words : `${nova.mention} ${words}`, extras);
  return nova.last().toolResults.at(-1);
}

const isLearning = (request) => "said" in turnOf(request);
export const learnerRequests = ({ model }) => model.requests.filter(isLearning);

/** A script that echoes in chat, and gives the learner these facts, or what a function gives. */
export const learning = (facts) => (request) =>
  !isLearning(request) ? echo(request) : Array.isArray(facts) ? JSON.stringify({ facts }) : facts(request);

/** Lets a conversation's pause pass, and waits until the learner's next call has been answered and acted on. */
export async function pause(nova, ms = 5 * 60_000) {
  const before = learnerRequests(nova).length;
  nova.clock.advance(ms);
  await nova.model.until(() => learnerRequests(nova).length > before, "the learner's call");
  await nova.idle();
  return learnerRequests(nova).at(-1);
}
