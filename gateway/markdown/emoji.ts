import type { APIEmoji } from "discord-api-types/v10";
import { INLINE_CODE, mask, maskCode } from "./code.ts";

/** People and models often leave out the selector that makes ❤ an emoji, or add one that is not needed. */
export function unicodeEmoji(written: string): string | undefined {
  return [written, `${written}\ufe0f`, written.replace(/\ufe0f$/, "")].find((one) => /^\p{RGI_Emoji}$/v.test(one));
}

/** From a bot, `:name:` stays text. This writes a server's own emoji as tags, and leaves any other as its name. */
export function withOwnEmoji(text: string, emojis: APIEmoji[] = []): string {
  const prose = mask(INLINE_CODE, maskCode(text));
  return text.replace(/<a?:(\w{2,32}):\d+>|(?<![\w/]):(\w{2,32}):/g, (whole, tagged, bare, at) => {
    if (prose[at] === "\0") return whole;
    const own = emojis.find(({ name, available }) => name === (tagged ?? bare) && available !== false);
    return own ? `<${own.animated ? "a" : ""}:${own.name}:${own.id}>` : `:${tagged ?? bare}:`;
  });
}
