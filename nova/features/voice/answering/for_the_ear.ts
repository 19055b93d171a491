import { speakable, type StandIns, type Wording } from "../../../api/speakable.ts";

/** A call's text chat has the whole answer, so what cannot be said is passed over. */
const SILENCE: StandIns = { codeBlock: " ", table: " ", spoiler: " ", link: () => "" };

/** A sentence of an answer as words to say in a call. `hasLeftOut` means that something is only in the text. */
export function forTheEar(markdown: string, wording: Wording): { text: string; hasLeftOut: boolean } {
  const { text, hasLeftOut } = speakable(markdown, wording, SILENCE);
  const tidied = text.replace(/\(\s*\)/g, "").replace(/\s+/g, " ").replace(/:? (?=[.,!?](?: |$))/g, "").trim();
  return { text: /[\p{L}\p{N}]/u.test(tidied) ? tidied : "", hasLeftOut };
}
