import type { Notice } from "../../../api/messenger.ts";
import { countOf } from "../../../api/wording.ts";
import { BUFFER_MINUTES } from "./speech_buffer.ts";
import type { Terms } from "./terms.ts";

/** Why people are told: Nova has joined, they have arrived after it, or the terms have changed. */
export type NoticeKind = "join" | "arrival" | "change";

export const OPT_OUT_COMMAND = "voice optout";
export const SPOKEN_NOT_LISTENING = "I cannot post in this channel's chat, so I am not listening.";

const OPENINGS: Record<NoticeKind, string> = {
  join: "**I am transcribing this call**, so that I can answer when someone speaks to me.",
  arrival: "**I am transcribing this call**, so that I can answer when someone speaks to me.",
  change: "**What I keep of this call has changed.** I am still transcribing it.",
};

/** The notice for a call's text chat. It pings `arrivalIds`, who have not heard it said. */
export function postedNotice(kind: NoticeKind, terms: Terms, arrivalIds: string[] = []): Notice {
  const { transcriptDays, isModerated } = terms;
  const lines = [
    [...arrivalIds.map((id) => `<@${id}>`), OPENINGS[kind]].join(" "),
    "- I keep no audio. What you say to me is kept like a message to me.",
    transcriptDays > 0
      ? `- **Everything said here is kept as a transcript for ${
        countOf(transcriptDays, "day")
      }.** Moderators can read it, ` +
        "those who were here can get notes of it, and I may bring up its topics unasked. `/forget-me` erases your part."
      : `- Anything else is held in memory for ${BUFFER_MINUTES} minutes, where my model sees it if someone asks me ` +
        "something. It is not stored.",
    ...isModerated ? ["- If you say a banned word, the moderators are told which, and that you said it."] : [],
    `To be left out for good, in every server, press the button or use \`/${OPT_OUT_COMMAND}\`.`,
  ];
  return {
    text: lines.join("\n"),
    mentions: arrivalIds,
    buttons: [{ label: "Do not transcribe me", command: OPT_OUT_COMMAND }],
  };
}

/** What is said aloud. It is short, since nobody is heard until it ends, and has no wake phrase to be echoed. */
export function spokenNotice(kind: Exclude<NoticeKind, "arrival">, { transcriptDays, isModerated }: Terms): string {
  const isChange = kind === "change";
  return [
    isChange ? "What I keep has changed." : "I am transcribing this call.",
    transcriptDays > 0
      ? `A transcript is kept for ${countOf(transcriptDays, "day")}.`
      : isChange && "No transcript is kept.",
    isModerated && "Banned words are reported.",
    "To opt out, press the button in the chat.",
  ].filter(Boolean).join(" ");
}
