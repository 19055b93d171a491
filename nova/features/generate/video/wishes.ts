// This pattern only spares a person the confirming button. If it misses, that costs a press, so it is narrow.
const WISH = new RegExp(
  String.raw`(?:^|[.!?;\n] ?)(?:(?:hey|hi|ok|okay|nova|now|and|then|also|please|pls|(?:can|could|would|will) you)` +
    String
      .raw`[ ,:]+){0,4}(?:(?:make|create|generate|produce)(?: me| us)?|turn (?:this|that|it) into) (?:an?|another) ` +
    String.raw`(?:(?:short|quick|little|narrated|explainer|funny|\w+-(?:scene|second|minute)) ){0,3}video` +
    String.raw`(?: (?:about|of|on|from|for|in|with|that|where|explaining|showing|please)\b|[.!?:,]|$)`,
  "i",
);

/** Whether a person's own words plainly ask for a video, and not for a "video call" or a "video summary". */
export function asksForVideo(text: string): boolean {
  return WISH.test(text.slice(0, 2000).replace(/\s*\n\s*/g, "\n").replace(/[^\S\n]+/g, " "));
}
