import { DAY_MS, HOUR_MS } from "../../../../gateway/time/time.ts";

/** What cannot be said, and is left to the text chat: a code block, a table's row and a spoiler. */
const ONLY_FOR_EYES = /```[^]*?(?:```|(?![^]))|^\s*\|(?!\|).*\|\s*$|\|\|[^]*?(?:\|\||(?![^]))/gm;
const LABELLED_LINK = /\[([^\]\n]*)\]\(<?https?:[^\s)]*>?\)/g;
const LINK = /<https?:[^\s>]*>|https?:\/\/[^\s<]*[^\s<.,;:!?)]/g;
const INLINE_CODE = /`([^`\n]+)`/g;
/** Inline code that reads as a few words, such as a model's or a command's name. */
const SAYABLE_CODE = /^\/?[\p{L}\p{N} ._:-]{1,40}$/u;
const MENTION = /<(?:@[!&]?|#)(\d+)>/g;
const TIMESTAMP = /<t:(-?\d{1,12})(?::(\w))?>/g;
const LINE_MARK = /^[^\S\n]*(?:#{1,3}|-#|>{1,3}|[-*+•])[^\S\n]+/gm;
const EMOJI =
  /<a?:\w+:\d+>|(?<!\S):[a-z_]\w+:|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]|\ufe0f|\u200d/gu;
const EMPHASIS = /(?<! )\*+|\*+(?! )|~~|(?<![\p{L}\p{N}])_+|_+(?![\p{L}\p{N}])|\\(?=\p{P})|`/gu;
const UNITS = [["day", DAY_MS], ["hour", HOUR_MS], ["minute", 60_000], ["second", 1000]] as const;

export interface Wording {
  /** The name of a person, a role or a channel. */
  nameOf(id: string): string | undefined;
  timeZone: string;
  now: number;
}

/** Turns Discord's Markdown into words to say. `hasLeftOut` means that something is only in the text. */
export function forTheEar(markdown: string, wording: Wording): { text: string; hasLeftOut: boolean } {
  let hasLeftOut = false;
  const leaveOut = (standIn: string): string => (hasLeftOut = true, standIn);
  const text = markdown
    .replace(ONLY_FOR_EYES, () => leaveOut(" "))
    .replace(LABELLED_LINK, (_, label) => leaveOut(label))
    .replace(LINK, () => leaveOut(""))
    .replace(INLINE_CODE, (_, code) => SAYABLE_CODE.test(code) ? code : leaveOut("this code"))
    .replace(TIMESTAMP, (_, seconds, style) => sayTime(Number(seconds) * 1000, style, wording))
    .replace(/<(\/[^:<>\n]+):\d+>/g, "$1")
    .replace(LINE_MARK, "").replace(EMOJI, "").replace(EMPHASIS, "")
    .replace(MENTION, (tag, id) => wording.nameOf(id) ?? (tag[1] === "#" ? "a channel" : "someone"))
    .replace(/\(\s*\)/g, "").replace(/\s+/g, " ").replace(/:? (?=[.,!?](?: |$))/g, "").trim();
  return { text: /[\p{L}\p{N}]/u.test(text) ? text : "", hasLeftOut };
}

function sayTime(at: number, style = "f", { timeZone, now }: Wording): string {
  if (style === "R") {
    const [unit, ms] = UNITS.find(([, ms]) => Math.abs(at - now) >= ms) ?? UNITS[3];
    return new Intl.RelativeTimeFormat("en").format(Math.round((at - now) / ms), unit);
  }
  const dateStyle = /t/i.test(style) ? undefined : "long";
  const timeStyle = /d/i.test(style) ? undefined : "short";
  return new Date(at).toLocaleString("en", { timeZone, dateStyle, timeStyle });
}
