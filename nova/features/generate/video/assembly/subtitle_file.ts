import type { Caption } from "./captions.ts";
import { FRAME } from "../../settings/ffmpeg_plan.ts";

export interface TimedCaption {
  lines: Caption;
  startMs: number;
  endMs: number;
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu;
/** Braces and the backslash are all of ASS's markup. Versions of libass escape them differently, so none is written. */
const LOOK_ALIKES: Record<string, string> = { "{": "(", "}": ")", "\\": "∖" };

// Border style 4 is one box behind all the lines. Encoding -1 takes a line's direction from its first character.
const HEADER = `[Script Info]
ScriptType: v4.00+
PlayResX: ${FRAME.width}
PlayResY: ${FRAME.height}
ScaledBorderAndShadow: yes
YCbCr Matrix: None

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BackColour, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding
Style: Default,Inter SemiBold,62,&H00FFFFFF,&HFF000000,&H48000000,4,0,10,2,30,30,48,-1

[Events]
Format: Start, End, Style, Text
`;

/** The captions as an ASS file, in which their text can only be text. */
export function subtitleFile(captions: TimedCaption[]): string {
  return HEADER + captions.map(({ lines, startMs, endMs }) => {
    // An Arabic line may start with a name in Latin letters, so a mark gives the direction.
    const mark = isRightToLeft(lines.join("")) ? "\u200f" : "\u200e";
    const text = lines.map((line) => mark + line.replace(/[{}\\\p{Cc}]/gu, (one) => LOOK_ALIKES[one] ?? " "));
    return `Dialogue: ${timestamp(startMs)},${timestamp(endMs)},Default,${text.join("\\N")}\n`;
  }).join("");
}

function isRightToLeft(text: string): boolean {
  return (text.match(RIGHT_TO_LEFT)?.length ?? 0) > (text.match(/\p{L}/gu)?.length ?? 0) / 3;
}

/** As 0:01:02.34. */
function timestamp(ms: number): string {
  return new Date(ms).toISOString().slice(12, 22);
}
