/** What may follow a command's name. Anything else, such as "nova alert me when…", is for the model. */
export const TYPED_ARGUMENT = new RegExp(
  "^((add|update|resolve)?\\s*(\\S+\\s+(?=[{`]))?[{`][^]*|resolve(\\s+\\S+){0,2}|" +
    "((list|add|status|update|pause|resume|run|remove|stop|delete|cancel)(\\s+\\S+)?|\\W?[\\da-f-]{8,}\\W?)" +
    "(,?\\s+please)?[.!]?)$",
  "i",
);

/** What may follow `nova remind`. "Remind me what we decided" is a question for the model. */
export const REMIND_ARGUMENT =
  /^(?!me,? (again,? )?(wh(at|o|y|en|ere|ich|ether)|how|if|of the)\b)(?!(?!me\b)[^]*\?$)[^]+/i;
/** What may follow `nova schedule`. "Schedule a meeting with Sam" is for the model. */
export const SCHEDULE_ARGUMENT =
  /^(?!(an?|the|my|our|some|me|it|this|that)\b(?! (first|last|morning|evening|\d)))(?![a-z]+ with\b)[^]+/i;
