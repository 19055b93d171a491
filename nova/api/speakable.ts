import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../gateway/time/time.ts";

/** A code block, a table's rows and a spoiler. One that is not closed runs to the end. */
const BLOCK = /(```|^~~~)[^]*?(?:\1|(?![^]))|((?:^ *\|(?!\|).*\| *$(?:\n(?= *\|))?)+)|\|\|[^]*?(?:\|\||(?![^]))/gm;
const LABELLED_LINK = /!?\[([^\]\n]{0,300})\]\(<?https?:[^\s)]*>?\)/g;
const LINK = /<https?:[^\s>]*>|https?:\/\/[^\s<]*[^\s<.,;:!?)]/g;
const INLINE_CODE = /`([^`\n]+)`/g;
/** Inline code that reads as a few words, such as a model's or a command's name. */
const SAYABLE_CODE = /^\/?[\p{L}\p{N} ._:-]{1,40}$/u;
const MENTION = /<(@[!&]?|#)(\d+)>/g;
const UNNAMED: Record<string, string> = { "#": "a channel", "@&": "a role" };
const TIMESTAMP = /<t:(-?\d{1,12})(?::(\w))?>/g;
const LINE_MARK = /^[ \t]*(?:(?:#{1,6}|-#|>{1,3}|[-*+•])[ \t]+|[-*_]{3,} *$)/gm;
const EMOJI =
  /<a?:\w+:\d+>|(?<!\S):[a-z_]\w+:|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]|\ufe0f|\u200d/gu;
const EMPHASIS = /(?<! )\*+|\*+(?! )|~~|(?<![\p{L}\p{N}])_+|_+(?![\p{L}\p{N}])|\\(?=\p{P})|`/gu;
const UNITS = [["day", DAY_MS], ["hour", HOUR_MS], ["minute", MINUTE_MS], ["second", 1000]] as const;

export interface Wording {
  /** The name of a person, a role or a channel. */
  nameOf(id: string): string | undefined;
  timeZone: string;
  now: number;
}

/** The words that take the place of what cannot be said. */
export interface StandIns {
  codeBlock: string;
  table: string;
  spoiler: string;
  link(site: string): string;
}

/** Turns Discord's Markdown into lines to say. `hasLeftOut` means that something is only in the text. */
export function speakable(
  markdown: string,
  wording: Wording,
  standIns: StandIns,
): { text: string; hasLeftOut: boolean } {
  let hasLeftOut = false;
  const leaveOut = (standIn: string): string => (hasLeftOut = true, standIn);
  const text = markdown
    .replace(BLOCK, (_, fence, rows) => leaveOut(standIns[fence ? "codeBlock" : rows ? "table" : "spoiler"]))
    .replace(LABELLED_LINK, (_, label) => leaveOut(label))
    .replace(LINK, (link) => leaveOut(standIns.link(/\/\/(?:www\.)?([\w.-]*)/.exec(link)?.[1] ?? "")))
    .replace(INLINE_CODE, (_, code) => SAYABLE_CODE.test(code) ? code : leaveOut("this code"))
    .replace(TIMESTAMP, (_, seconds, style) => sayTime(Number(seconds) * 1000, style, wording))
    .replace(/<(\/[^:<>\n]+):\d+>/g, "$1")
    .replace(LINE_MARK, "").replace(EMOJI, "").replace(EMPHASIS, "")
    .replace(MENTION, (_, kind, id) => wording.nameOf(id) ?? UNNAMED[kind] ?? "someone");
  return { text: text.trim(), hasLeftOut };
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
