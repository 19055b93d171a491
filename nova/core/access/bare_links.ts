import tlds from "tlds" with { type: "json" };
import { visibleText } from "../../api/visible_text.ts";

const TOP_LEVEL_DOMAINS = new Set(tlds);
/** Top-level domains that more often end a file's name, as in notes.md. */
const FILE_ENDINGS = new Set(
  "ac am bz cab cc cr java la md mk ml mm mo mov pl pm ps pub py rs run sh so sv tf zip".split(" "),
);
/** Where a link may start or end: at a space, at a character that no link has, or in Markdown's `[label](link)`. */
const SEPARATOR = /[\s<>"`“”«»]+|\]\(/;
/** Opening punctuation, and the words of scripts that put no space before a link. */
const LEAD = /^[(\[{'‘*_~|、。：，（「\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]+/u;
const HOST = /^(?:[\p{L}\p{N}][\p{L}\p{N}-]{0,62}\.){1,10}(\p{L}{2,24})/u;
/** After a host comes a path, a query or a fragment, perhaps after a port, or else only the sentence's punctuation. */
const AFTER_HOST = /^(?::\d{1,5})?(?:(\/|[?#]\w)|[.,;:!?'*_~|)\]。、）]{0,4}$)/;

/**
 * The links that a text has without a scheme, each with `https://` and any punctuation that follows it. Only a whole
 * word counts, so no part of an e-mail address, a path or another link does.
 */
export function bareLinksIn(text: string): string[] {
  if (!/\.\p{L}/u.test(text)) return [];
  return visibleText(text).split(SEPARATOR).flatMap((written) => {
    const word = written.replace(LEAD, "");
    const [host = "", ending = ""] = HOST.exec(word) ?? [];
    const rest = word.slice(host.length);
    const after = TOP_LEVEL_DOMAINS.has(ending.toLowerCase()) && AFTER_HOST.exec(rest);
    if (!after) return [];
    const isFileName = FILE_ENDINGS.has(ending.toLowerCase()) && !after[1] && !/^www\./i.test(host);
    return isFileName ? [] : [`https://${host}${rest}`];
  });
}

/** The address that a model means by a link, which it may have copied without a scheme, or in angle brackets. */
export function addressOf(link: string): string {
  const written = link.trim().replace(/^<(.*)>$/, "$1");
  return /^https?:\/\//i.test(written) ? written : `https://${written}`;
}
