import type { APIEmoji } from "discord-api-types/v10";
import { INLINE_CODE, mask, maskCode } from "./code.ts";

/**
 * Returns the valid form of a Unicode emoji. People and models often omit the selector that makes ❤ an emoji, or add a
 * needless one.
 */
export function unicodeEmoji(written: string): string | undefined {
  return [written, `${written}\ufe0f`, written.replace(/\ufe0f$/, "")].find((one) => /^\p{RGI_Emoji}$/v.test(one));
}

/**
 * Writes the server's own `:name:` emoji as tags, since from a bot they would stay text. Any other becomes `:name:`.
 */
export function withOwnEmoji(text: string, emojis: APIEmoji[] = []): string {
  const prose = mask(INLINE_CODE, maskCode(text));
  return text.replace(/<a?:(\w{2,32}):\d+>|(?<![\w/]):(\w{2,32}):/g, (whole, tagged, bare, at) => {
    if (prose[at] === "\0") return whole;
    const own = emojis.find(({ name, available }) => name === (tagged ?? bare) && available !== false);
    return own ? `<${own.animated ? "a" : ""}:${own.name}:${own.id}>` : `:${tagged ?? bare}:`;
  });
}
