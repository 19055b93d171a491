// The phrases that control Nova in a call. One counts only as a whole utterance: "I have to leave the call" is talk.
import { GREETINGS, PADDING } from "./common_words.ts";
import { matchAt } from "./match.ts";
import type { PhraseSettings } from "./settings.ts";
import { type Word, wordsOf } from "./words.ts";

/** If a phrase is in two lists, the first of these has it. */
const LISTS = {
  cancel: "cancelPhrases",
  stopSpeaking: "stopSpeakingPhrases",
  stopListening: "stopListeningPhrases",
  leave: "leavePhrases",
  stopMusic: "stopMusicPhrases",
  skip: "skipPhrases",
} as const;
/** No command is longer, with all its padding. */
const MAX_WORDS = 60;

export interface SpokenCommand {
  kind: keyof typeof LISTS;
  /** Whether the speaker said Nova's name or a wake phrase with it. */
  isNamed: boolean;
  /** Whether the phrase has Nova's name, and the speaker left it out. */
  lacksName: boolean;
  /** Whether the phrase is one word beside the name, as "Nova, stop" is, so that it does not say what to stop. */
  isOneWord: boolean;
}

export function commandIn(text: string, settings: PhraseSettings): SpokenCommand | undefined {
  const words = wordsOf(text);
  if (words.length > MAX_WORDS) return undefined;
  const names = namesOf(settings);
  const found = (Object.keys(LISTS) as SpokenCommand["kind"][]).flatMap((kind) =>
    settings[LISTS[kind]].flatMap((written) => {
      const phrase = wordsOf(written);
      // Otherwise calling Nova would give the command.
      if (names.some((name) => matchAt(phrase, 0, name, false)?.end === phrase.length)) return [];
      const core = withoutName(phrase, names);
      const said = matchWhole(words, core, names);
      if (!said) return [];
      return [{ kind, ...said, lacksName: core.length < phrase.length && !said.isNamed, isOneWord: core.length === 1 }];
    })
  );
  return found.find(({ lacksName }) => !lacksName) ?? found[0];
}

/** Whether a request takes itself back, as in "What is the, oh, never mind." */
export function endsWithCancel(text: string, { cancelPhrases }: PhraseSettings): boolean {
  const words = wordsOf(text);
  if (words.at(-1)?.pause === "question") return false;
  const phrases = cancelPhrases.map(wordsOf);
  return words.some(({ pause }, index) =>
    pause && words.length - index <= MAX_WORDS &&
    phrases.some((phrase) => matchWhole(words.slice(index + 1), phrase, []))
  );
}

/** What Nova can be called by: its name, each wake phrase, and each of those without its greeting. Longest first. */
function namesOf({ wakePhrases }: PhraseSettings): Word[][] {
  return ["nova", ...wakePhrases].map(wordsOf)
    .flatMap((phrase) => GREETINGS.has(phrase[0]?.key ?? "") ? [phrase, phrase.slice(1)] : [phrase])
    .filter(({ length }) => length > 0).sort((a, b) => b.length - a.length);
}

function withoutName(phrase: Word[], names: Word[][]): Word[] {
  for (const name of names.filter(({ length }) => length < phrase.length)) {
    const end = matchAt(phrase, 0, name, false)?.end;
    if (end !== undefined) return phrase.slice(end);
    if (matchAt(phrase, phrase.length - name.length, name, false)) return phrase.slice(0, -name.length);
  }
  return phrase;
}

/** Matches if the words are the phrase, once or more, and otherwise only names and padding. */
function matchWhole(words: Word[], phrase: Word[], names: Word[][]): { isNamed: boolean } | undefined {
  if (phrase.length === 0) return undefined;
  let [isSaid, isNamed] = [false, false];
  for (let at = 0; at < words.length;) {
    // One word alone has to be exact, or "step" would be "stop".
    const said = matchAt(words, at, phrase, phrase.length > 1);
    const named = said ? undefined : names.map((name) => matchAt(words, at, name)).find(Boolean);
    if (!said && !named && !PADDING.has(words[at]?.key ?? "")) return undefined;
    isSaid ||= said !== undefined;
    isNamed ||= named !== undefined;
    at = (said ?? named)?.end ?? at + 1;
  }
  return isSaid ? { isNamed } : undefined;
}
