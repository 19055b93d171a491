/** What the owner's plain words may say about a model. Whether they do depends on what came before. */
export type Choice =
  | { kind: "position"; index: number | "last" }
  /** `switch` is sure to be about a model after an offer. `use` and a bare name count only if a model has the name. */
  | { kind: "name"; name: string; verb?: "switch" | "use" }
  | { kind: "price"; wanted: "cheap" | "cheapest" | "free" }
  | { kind: "yes" | "back" | "retry" | "dismiss" };

const MAX_LENGTH = 200;
const OPENING =
  /^(?:(?:ok(?:ay)?|yes|yeah|sure|fine|alright|hm+|oh|ah|then|please|just|now|let'?s|(?:can|could) (?:you|we)|i'?ll)[ ,]+)+/;
const ENDING =
  /(?:[\s,.!…\p{Extended_Pictographic}\ufe0f]|\s(?:please|pls|then|thanks|thank you|instead|for now|now))+$/u;
const VERB = /^(?:((?:switch|change|swap)(?: over| models?)? to)|use|try|take|pick|choose|go (?:with|for)|do) /;
const DISMISS =
  /^(?:(?:no|nah),? )?(?:never ?mind|nvm|forget (?:about )?it|cancel|no|nope|nah|none(?: of (?:them|those))?|neither|leave it|skip it|not|wait)$/;
const BACK =
  /^(?:(?:switch|change|swap)(?: it| models?)? back|(?:(?:switch|change|go) )?back to (?:the |my )?(?:usual|old|previous|original|normal)(?: one| model)?)$/;
const POSITIONS = [
  /^(?:a|1|first|1st)$/,
  /^(?:b|2|two|second|2nd|middle)$/,
  /^(?:c|3|three|third|3rd)$/,
  /^(?:4|fourth|4th)$/,
  /^(?:5|fifth|5th)$/,
];
const PRICES = [
  ["cheap", /^(?:an? )?(?:cheap(?:er)?|inexpensive|less expensive)$/],
  ["cheapest", /^(?:cheapest|least expensive)$/],
  ["free", /^(?:a )?free$/],
] as const;

export function readChoice(text: string): Choice | undefined {
  if (text.length > MAX_LENGTH || text.includes("\n")) return undefined;
  const typed = text.toLowerCase().replaceAll("’", "'").replace(/[*`"“”]/g, "").replace(/\s+/g, " ").trim();
  // "Can you switch to haiku?" asks for it, and "B?" does not.
  const whole = typed.replace(/^((?:can|could) .*)\?$/, "$1").replace(ENDING, "");
  if (/^(?:y|yes|yeah|yep|ok(?:ay)?|sure)$/.test(whole)) return { kind: "yes" };
  const words = whole.replace(OPENING, "");
  if (DISMISS.test(words)) return { kind: "dismiss" };
  if (BACK.test(words)) return { kind: "back" };
  if (/^(?:retry|try (?:it )?again)$/.test(words)) return { kind: "retry" };

  const [verb = "", switches] = VERB.exec(words) ?? [];
  const name = words.slice(verb.length).replace(/^(?:the )?(?:(?:option|number|letter|model) |#)?/, "")
    .replace(/ (?:one|option|model)$/, "").replace(/^\(?(\w)\)$/, "$1");
  const index = name === "last" ? name : name === "one" ? 0 : POSITIONS.findIndex((pattern) => pattern.test(name));
  if (index !== -1) return { kind: "position", index };
  const [wanted] = PRICES.find(([, pattern]) => pattern.test(name.replace(/^something /, ""))) ?? [];
  if (wanted) return { kind: "price", wanted };
  if (!/^[^\s?]+(?: [^\s?]+){0,3}$/.test(name)) return undefined;
  return { kind: "name", name, verb: switches ? "switch" : verb ? "use" : undefined };
}
