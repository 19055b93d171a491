// The model cites a message by a short tag, and only this code writes links, so each link leads to a message that the
// model was shown.

const CITATION = /[[(]\s*m\d+(?:\s*[,;–-]\s*m?\d+)*\s*[\])]/gi;
const MASKED_LINK = /(?<=\])\(<?https?:\/\/[^\s)]*\)/gi;
const LINK = /<?(?:https?:\/\/|discord\.gg\/|discord(?:app)?\.com\/)[^\s)\]]*/gi;
const MAX_LINKS_PER_LINE = 3;

/** Removes the model's own links, and its citations of any tag but these. Each one that stays is written `[m12]`. */
export function keepCitations(text: string, tags: Set<string>): string {
  // Links go last, since removing a citation could join two halves into one.
  return text.replace(
    CITATION,
    (citation) =>
      [...citation.matchAll(/\d+/g)].map(([number]) => `m${number}`).filter((tag) => tags.has(tag))
        .map((tag) => `[${tag}]`).join(""),
  ).replace(MASKED_LINK, "").replace(LINK, "");
}

export function tagsIn(text: string): Set<string> {
  return new Set(text.match(/(?<=\[)m\d+(?=\])/g));
}

/** Replaces each citation with its message's link. `links` is by tag. */
export function withLinks(text: string, links: Map<string, string>): string {
  return text.split("\n").map((line) => {
    let count = 0;
    // The model's text around a citation must not become a part of the link, or a label that hides it.
    return line.replace(/ ?\[(m\d+)\](?:[.,;] ?| )?/g, (_, tag) => {
      const link = links.get(tag);
      return link && ++count <= MAX_LINKS_PER_LINE ? ` ${link} ` : " ";
    }).replace(/(?<=\S) {2,}/g, " ").trimEnd();
  }).join("\n");
}
