/** Everything that can become of a message, in the words that `nova why` uses. */
export const RULES = {
  "not-owner": "I answer only my owner and, in a community, those whom its settings let chat.",
  "over-limit": "That person, or that server, had asked as often as its settings allow.",
  system: "That is one of Discord's own notices.",
  "not-listening": "I am not listening there. `nova status` shows where I am.",
  "not-addressed": "It did not mention me or reply to me.",
  "not-a-question": "It did not mention me, reply to me or read as a question.",
  paused: "I was paused there. `nova resume` ends that.",
  "too-many": "Too many requests were waiting already.",
  silent: "Nobody had addressed me, and I had nothing to add.",
  stopped: "You stopped it, or stopped my listening there.",
  withdrawn: "It was deleted before I had answered.",
  failed:
    "The turn failed, or paid work was paused. `discord-nova status` has the last error, and `nova status` the caps.",
  missed:
    "It came while I was not running: before my first start, over a day before I came back, or where I had never been asked.",
  unreadable: "I cannot see that message: it was deleted, or I have no access there.",
  command: "It was a command.",
  "passed-on": "I passed it on to the session there.",
  "for-client":
    "An MCP client had asked a question there, or was waiting, and took it. Start with `nova` to talk to me instead.",
  answered: "I did answer it.",
  open: "I am on it, or it is waiting its turn. `nova deliveries` shows any answer that is in doubt.",
} as const;

export type Rule = keyof typeof RULES;
