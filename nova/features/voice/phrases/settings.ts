import { described } from "../../../../host/setting_values.ts";
import type { SettingGroup } from "../../../api/dashboard.ts";
import type { ValuesOf } from "../../../api/manifest.ts";
import { withTraits } from "../../../api/server_keys.ts";
import { phraseList, readPhrases } from "./list.ts";

const GREETING = /^(?:hey|hi|hello|ok|okay)$/;
const GREETING_OR_NAME = /^(?:hey|hi|hello|ok|okay|(?:(?:hey|hi|hello|ok|okay) )?nova)$/;

function phrases(description: string, usual: string[], fragment = GREETING_OR_NAME): ReturnType<typeof phraseList> {
  return described(description, withTraits(phraseList(usual, fragment), { readList: readPhrases }));
}

/** The server settings of what Nova listens for in a call. */
export const PHRASE_KEYS = {
  wakePhrases: phrases(
    "In a call, the phrases that start a request.",
    ["hey nova", "hi nova", "hello nova", "okay nova", "nova"],
    GREETING,
  ),
  cancelPhrases: phrases(
    "In a call, the phrases that drop the speaker's request.",
    ["never mind", "cancel that", "forget it", "nova cancel"],
  ),
  stopSpeakingPhrases: phrases(
    "In a call, the phrases that stop Nova in the middle of an answer.",
    ["nova stop speaking", "nova stop talking", "nova stop", "nova be quiet", "nova shut up"],
  ),
  stopListeningPhrases: phrases(
    "In a call, the phrases after which a wake phrase is needed again.",
    ["nova stop listening", "nova that's all"],
  ),
  leavePhrases: phrases(
    "The phrases that make Nova leave a call, and stay out until it is asked back.",
    ["nova go to sleep", "leave the call"],
  ),
  stopMusicPhrases: phrases(
    "While a song plays in a call, the phrases that stop it and empty the queue.",
    [
      "stop the music",
      "stop the song",
      "turn off the music",
      "turn the music off",
      "nova stop music",
      "nova stop playing",
    ],
  ),
  skipPhrases: phrases(
    "While a song plays in a call, the phrases that go on to the next.",
    ["skip this song", "skip the song", "nova next song", "nova skip", "nova skip this", "nova skip it", "nova next"],
  ),
};

/** How the dashboard's settings page shows those keys. */
export const PHRASE_LABELS: SettingGroup = {
  title: "Phrases in a call",
  order: 27,
  labels: {
    wakePhrases: {
      label: "Wake",
      hint: "One on each line, or with commas, or as [hey nova] [nova, you around?].",
    },
    cancelPhrases: { label: "Cancel a request" },
    stopSpeakingPhrases: {
      label: "Stop speaking",
      hint: "Whoever Nova is talking with may leave its name out of a phrase.",
    },
    stopListeningPhrases: { label: "Stop listening" },
    leavePhrases: { label: "Leave the call" },
    stopMusicPhrases: { label: "Stop the music" },
    skipPhrases: { label: "Skip a song" },
  },
};

export type PhraseSettings = ValuesOf<typeof PHRASE_KEYS>;
