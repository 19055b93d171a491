import type { Reply } from "../../../api/command.ts";
import type { Button } from "../../../api/messenger.ts";
import { plainExcerpt, plainText } from "../../../api/plain_text.ts";
import { ANY, type Brief, isInstrumental, type Length, LENGTHS, nameOf, openTopics, type Topic } from "./brief.ts";
import type { Draft } from "./drafts.ts";

export const SONG_COMMAND = "song";

const QUESTIONS: Record<Exclude<Topic, "length">, { text: string; choices: string[] }> = {
  genre: { text: "What genre should it be?", choices: ["Pop", "Rock", "Hip-hop", "Electronic", "Folk"] },
  mood: { text: "What mood should it have?", choices: ["Upbeat", "Calm", "Sad", "Epic", "Funny"] },
  instruments: { text: "Which instruments?", choices: ["Piano", "Guitars", "Synths", "Orchestra", "Full band"] },
  vocals: { text: "Who sings?", choices: ["Instrumental", "Female vocals", "Male vocals", "Duet", "Choir"] },
  lyrics: { text: "Do you have lyrics?", choices: [] },
};

export const NOUNS: Record<Length, string> = { clip: "30-second clip", song: "whole song" };

/** What a button does to a draft: answers a topic, leaves all the rest open, makes it, or drops it. */
export type Step = Exclude<Topic, "length"> | "rest" | "make" | "cancel";

export const stepValue = ({ id }: Draft, step: Step, answer = ""): string => `${id} ${step} ${answer}`.trim();

/** All that is known of a song, as a quotation. */
export function summaryOf(brief: Brief): string {
  const shown = (label: string, answer: string | undefined, length = 150): string[] =>
    !answer ? [] : [
      `${label}: ${answer === ANY ? "left to Nova" : plainExcerpt(answer, length)}`,
    ];
  const lyrics = isInstrumental(brief) ? undefined : brief.lyrics?.replace(/\s*\n\s*/g, " / ");
  return [
    `**${plainText(nameOf(brief))}**`,
    ...shown("About", brief.about, 300),
    ...shown("Genre", brief.genre),
    ...shown("Mood", brief.mood),
    ...shown("Instruments", brief.instruments),
    ...shown("Vocals", brief.vocals),
    ...shown("Lyrics", lyrics, 300),
  ].map((line) => `> ${line}`).join("\n");
}

/** Shows a draft with its next question or, when none is left, the buttons that make it. */
export function cardOf(draft: Draft, priceOf: (length: Length) => string | undefined): Pick<Reply, "text" | "buttons"> {
  const { brief } = draft;
  const button = (label: string, step: Step, answer?: string): Button => ({
    label,
    command: SONG_COMMAND,
    value: stepValue(draft, step, answer),
  });
  const cancel = button("Cancel", "cancel");
  const [topic, ...later] = openTopics(brief).filter((one) => one !== "length");
  if (!topic) {
    const lengths = LENGTHS.toSorted((one) => one === brief.length ? -1 : 1);
    const make = lengths.map((length) =>
      button([`Make a ${NOUNS[length]}`, priceOf(length)].filter(Boolean).join(", "), "make", length)
    );
    const question = brief.length ? `Shall I make this as a ${NOUNS[brief.length]}?` : "A clip, or a whole song?";
    return { text: `${summaryOf(brief)}\n${question}`, buttons: [...make, cancel] };
  }
  const { text, choices } = QUESTIONS[topic];
  const subject = brief.about ? "" : ", and for a subject, `/song about:`";
  return {
    text: `${summaryOf(brief)}\n${text}\n-# For your own ${topic}, use \`/song ${topic}:\`${subject}. I keep the rest.`,
    buttons: [
      ...choices.map((choice) => button(choice, topic, choice.toLowerCase())),
      button(topic === "lyrics" ? "Write them for me" : "You choose", topic, ANY),
      ...later.length > 0 ? [button("You choose the rest", "rest")] : [],
      cancel,
    ],
  };
}
