/** Text that the owner has only quoted: code blocks, quoted lines, and phrases in quotation marks. */
const QUOTED = /```[^]*?(?:```|(?![^]))|^>>> [^]*|^> .*|"[^"\n]* [^"\n]*"|“[^”\n]*”/gm;
const OPENING = String
  .raw`(?:(?:please|ok(?:ay)?|hey|nova|now|just|let['’]?s|(?:can|could|would|will) (?:you|we)|i(?: want|['’]d like)(?: you)? to)\s+)*`;
const VERB = String
  .raw`(?:(?:switch|change|swap|move|set|go)(?: (?:me|us|over|back|(?:the |your |my )?models?))* to|use|try|answer with)`;
const ENDING = String.raw`(?:\s+(?:model|please|instead|here|again|now|for now|from now on))*`;
/** A whole clause that asks for a model. Group 1 is the name. */
const REQUEST = new RegExp(String.raw`^${OPENING}${VERB} (?:the )?(?:model )?(\S+(?: \S+){0,3}?)${ENDING}$`, "i");
/** A longer message is mostly about something else, and may hold pasted text. */
const MAX_LENGTH = 300;

/** The names that the owner's own words ask to switch to. A question about a model, or a quoted order, gives none. */
export function requestedNames(words: string): string[] {
  if (words.length > MAX_LENGTH) return [];
  const clauses = words.replace(QUOTED, "\n").replace(/<@[!&]?\d+>|["`]/g, "").split(
    /[,;!?\n]|\.(?!\d)|\s(?:and|then)\s/,
  );
  return clauses.flatMap((clause) => REQUEST.exec(clause.trim())?.[1] ?? []);
}
