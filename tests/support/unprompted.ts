import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setCommunity } from "./community.ts";
import { said, started, turnOf } from "./nova.ts";

export const MINUTE = 60_000;
export const isSorting = ({ instructions }) => instructions?.startsWith("You sort a community's messages");
export const isDraft = (request) => !isSorting(request) && /^Nobody has addressed you/.test(turnOf(request).note ?? "");

const KINDS = [[/scam/, "safety"], [/I'll/, "follow_up"], [/stuck/, "blocked"], [/deprecated/, "wrong_claim"]];

/** Gives each new message a signal, whose topic is its last two words. A follow-up is due in two hours. */
export function sortByLastWords(request) {
  const signals = turnOf(request).messages.filter(({ isNew }) => isNew).map(({ number, text }) => ({
    message: number,
    kind: KINDS.find(([pattern]) => pattern.test(text))?.[1] ?? "question",
    weight: /maybe/.test(text) ? 0.4 : 0.9,
    topic: text.match(/\w+/g).slice(-2).join(" "),
    dueInMinutes: 120,
  }));
  return JSON.stringify({ signals, settled: [] });
}

/** Lets time pass, which makes one round, and waits until that has nothing more to do. */
export async function passMinutes({ clock, idle }, minutes) {
  await idle();
  clock.advance(minutes * MINUTE);
  let seen;
  while (seen !== clock.activity) {
    seen = clock.activity;
    await idle();
  }
}

let drafts = 0;
/** A draft that is on its topic, and unlike any other. */
export const usefulDraft = (request) =>
  `On ${turnOf(request).repliedTo.match(/\w+/g).slice(-2).join(" ")}: tip${++drafts} hint${drafts}.`;

/**
 * A community in which Nova speaks unprompted in #general, with a private #mod-log. `sort` and `draft` script the
 * model, and can be replaced. `prepare` gives more settings.
 */
export async function openUnprompted({ prepare = () => ({}), ...options } = {}) {
  const nova = await setCommunity({
    script: (request) => isSorting(request) ? nova.sort(request) : isDraft(request) ? nova.draft(request) : "Asked.",
    community(stage) {
      const { server, general, roles, bot } = stage;
      stage.addPrivate = (name, role) =>
        server.addChannel(name).overwrite(server.everyone, { deny: ["ViewChannel"] })
          .overwrite(role, { allow: ["ViewChannel"] }).overwrite(bot, { allow: ["ViewChannel"] });
      stage.modLog = stage.addPrivate("mod-log", roles.moderators);
      return {
        proactiveChannels: [general.id],
        logChannel: stage.modLog.id,
        proactiveCallsPerDay: 5000,
        requestsPerDay: 5000,
        proactivePerHour: 20,
        proactivePerDay: 100,
        proactiveCooldownMinutes: 1,
        ...prepare(stage),
      };
    },
    ...options,
  });
  const rows = (sql) => {
    using database = new DatabaseSync(join(nova.folder, "nova.sqlite"), { readOnly: true });
    return database.prepare(sql).all().map((row) => JSON.parse(Object.values(row)[0]));
  };
  Object.assign(nova, {
    sort: sortByLastWords,
    draft: usefulDraft,
    state: () => rows("SELECT state FROM unprompted_states")[0],
    decisions: () => rows("SELECT record FROM unprompted_decisions ORDER BY id"),
    /** Nova's replies to a message. They are plain data, since a failed assertion would print the whole emulator. */
    repliesTo: (message) =>
      said(message.channel).filter(({ replyTo }) => replyTo === message).map(({ id, content }) => ({ id, content })),
    pass: (minutes) => passMinutes(nova, minutes),
  });
  return started(nova);
}
