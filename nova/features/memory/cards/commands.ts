import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall } from "../../../api/command.ts";
import { screenWords } from "../../../api/services/screen_words.ts";
import { serverCommands } from "../../../api/server_command.ts";
import type { MemoryContext } from "../api/part.ts";
import { isGuess, notesMeant } from "../notes/find_note.ts";
import { withoutBullet } from "../notes/markdown.ts";
import { findSame } from "../notes/note.ts";
import { oneLine, quoted } from "../notes/wording.ts";
import { type CardHolder, type Cards, KINDS, MAX_FACT_LENGTH, MAX_FACTS, type StoredFact } from "./cards.ts";
import { cardKey } from "./tables.ts";

/** The longest name that Discord allows a suggestion. */
const MAX_SUGGESTION_LENGTH = 100;

export interface CardActions {
  /** Erases a card, and the consent to it. */
  erase(holder: CardHolder): void;
  /** Replaces the member's agent sessions, which have been shown what is no longer on the card. */
  refresh(holder: CardHolder): void;
}

function holderOf({ guildId = "", actor }: CommandCall): CardHolder {
  return { guildId, userId: actor.id };
}

/** The lines that a member may mean: by a suggestion, by number, as `/profile show` prints one, or by some words. */
function factsMeant(facts: StoredFact[], line: string): StoredFact[] {
  const number = Number(/^#?(\d+)\.?$/.exec(line)?.[1]);
  const chosen = facts.find(({ id }) => line === `id:${id}`) ?? facts[number - 1] ?? findSame(facts, line);
  if (chosen) return [chosen];
  const bare = withoutBullet(line).replace(/\(learned from \S+\)\.?$/, "").trim();
  const kind = KINDS.find((one) => bare.toLowerCase().startsWith(`${one}:`));
  // A line is shown as inline code, with look-alikes for its own backticks.
  const words = bare.slice(kind ? kind.length + 1 : 0).trim().replace(/^`(.*)`\.?$/, "$1").replaceAll("ˋ", "`");
  const matches = notesMeant(facts.filter((fact) => !kind || fact.kind === kind), words);
  return matches.length === 1 ? matches.filter((fact) => !isGuess(fact, words)) : matches;
}

/** The parts of `/profile` that a server has while its `memory` is on. */
export function cardCommands(context: MemoryContext, cards: Cards, { erase, refresh }: CardActions): Command[] {
  const isOnIn = (guildId: string): boolean => context.servers.settingsOf(guildId)?.memory === true;
  return serverCommands(context, [
    {
      name: "profile learn",
      description: "Let Nova keep a card of your goals, projects and constraints, or erase it",
      level: "guest",
      needsChat: true,
      isOnIn,
      options: [{ name: "state", description: "Off erases the card", required: true, choices: ["on", "off"] }],
      run(call) {
        if (call.actor.kind === "owner") throw new UserError("As my owner, write `nova memory learn on`, or `off`.");
        if (call.given.state !== "on") {
          erase(holderOf(call));
          return { text: "I have erased your card, and learn nothing more about you." };
        }
        cards.create(holderOf(call));
        return {
          text: "From now on I keep a card of the goals, projects and constraints that you tell me of here. " +
            "I use it only when I answer you, and others can read those answers. " +
            "`/profile show` shows it, and `/profile learn off` erases it.",
        };
      },
    },
    {
      name: "profile add",
      description: "Put a goal, a project or a constraint on your card",
      level: "guest",
      needsChat: true,
      isOnIn,
      options: [
        { name: "kind", description: "What it is", required: true, choices: [...KINDS] },
        { name: "text", description: "One sentence", required: true },
      ],
      async run(call) {
        await screenWords(context, call, "profile add", call.given.text);
        const holder = holderOf(call);
        const [kind, text] = [KINDS.find((one) => one === call.given.kind), oneLine(call.given.text ?? "")];
        if (!cards.has(holder)) throw new UserError("You have no card. `/profile learn on` starts one.");
        if (!kind || !text || text.length > MAX_FACT_LENGTH) {
          throw new UserError(`Give a kind, and 1 to ${MAX_FACT_LENGTH} characters of text. Nothing was saved.`);
        }
        const same = findSame(cards.factsOf(holder), text);
        const isAdded = context.store.transaction(() => {
          if (same) cards.remove(same);
          return cards.add(holder, { kind, text, at: context.clock.now(), channelIds: [] });
        });
        if (!isAdded) throw new UserError(`A card holds ${MAX_FACTS} lines. \`/profile remove\` makes room.`);
        return { text: "Saved. I use it only when I answer you, and others can read those answers." };
      },
    },
    {
      name: "profile remove",
      description: "Take a line off your card",
      level: "anyone",
      isOnIn,
      options: [{
        name: "line",
        description: "The line, or some of its words",
        required: true,
        suggest: (call) =>
          cards.factsOf(holderOf(call)).map(({ id, text }) => (
            { name: text.slice(0, MAX_SUGGESTION_LENGTH).toWellFormed(), value: `id:${id}` }
          )),
      }],
      run(call) {
        const facts = cards.factsOf(holderOf(call));
        const matches = factsMeant(facts, call.given.line ?? "");
        const [fact, another] = matches;
        if (!fact) throw new UserError("No line of your card matches that. `/profile show` lists them, with numbers.");
        if (another) {
          const lines = matches.map((one) => `**${facts.indexOf(one) + 1}** ${one.kind}: ${quoted(one)}`);
          throw new UserError(
            `${lines.length} lines match, so I removed none. Give one's number:\n${lines.join("\n")}`,
          );
        }
        cards.remove(fact);
        refresh(holderOf(call));
        context.store.recordChoice(cardKey(fact, fact.text));
        return { text: `Removed ${quoted(fact, MAX_FACT_LENGTH)}.` };
      },
    },
  ]);
}
