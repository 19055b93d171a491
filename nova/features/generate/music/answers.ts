import { yesOrNo } from "../../../api/yes_or_no.ts";
import { ANY, type Brief, leavesOpen, MAX_LENGTHS, openTopics } from "./brief.ts";
import type { Step } from "./card.ts";
import { saidIn } from "./said.ts";

const MAX_ANSWER_WORDS = 5;
const ONLY_LENGTH =
  /^(?:make (?:it )?|just )?(?:an? |the )?(?:((?:short |30[- ]?s\w* )?clip)|(?:whole |full )?song)\W*$/i;
const FIELD = new RegExp(String.raw`(?:^|\s)(${Object.keys(MAX_LENGTHS).join("|")}|length):`, "i");

/** Reads the text after `nova song`: a description, and any fields such as `genre: jazz`. */
export function fieldsIn(typed: string): Record<string, string> {
  const [about = "", ...pairs] = typed.split(FIELD);
  const fields: Record<string, string> = { about };
  for (let at = 0; at < pairs.length; at += 2) {
    const name = pairs[at]?.toLowerCase() ?? "";
    fields[name] = pairs[at + 1] ?? "";
  }
  return fields;
}

/** Reads a few typed words as the answer to a card's question. Anything else is for the model. */
export function readAnswer(text: string, brief: Brief): [step: Step, answer?: string] | undefined {
  const [topic] = openTopics(brief);
  const agrees = yesOrNo(text);
  if (/^(?:cancel|never ?mind|nvm|forget it)\W*$/i.test(text)) return ["cancel"];
  if (text.includes("?") || text.split(/\s+/).length > MAX_ANSWER_WORDS) return undefined;
  if (!topic || topic === "length") {
    // This answer is paid for, so it must be nothing but a length.
    const [found, clip] = ONLY_LENGTH.exec(text) ?? [];
    const length = found && (clip ? "clip" : "song");
    const chosen = length || (agrees === "yes" ? brief.length : undefined);
    return chosen ? ["make", chosen] : agrees === "no" ? ["cancel"] : undefined;
  }
  if (leavesOpen(text) || (topic === "lyrics" && agrees === "no")) return [topic, ANY];
  if (topic === "vocals" && /^(?:nobody|no one|none|no)\W*$/i.test(text)) return [topic, "instrumental"];
  const said = saidIn(text);
  // Words that answer several questions are left to the model, which can tell them apart.
  return said[topic] && Object.keys(said).length === 1 ? [topic, topic === "vocals" ? said[topic] : text] : undefined;
}
