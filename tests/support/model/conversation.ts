import { randomBytes } from "node:crypto";

const IMAGE_PARTS = ["image_url", "input_image", "image"];
/** How Codex and Claude Code begin when they ask for a summary. Both ask by their ordinary route. */
const COMPACTION = /^(You are performing a CONTEXT CHECKPOINT COMPACTION|CRITICAL: Respond with TEXT ONLY)/;

/** What a script wants to know, from messages of the form `{ role, content }` in any format. */
export function summarise(messages) {
  const texts = (list, ...roles) => list.filter(({ role }) => roles.includes(role)).map(textOf);
  // A user message with only pictures carries those of a tool result, and begins no turn.
  const turnStart = messages.findLastIndex((message) => message.role === "user" && textOf(message));
  const prompt = turnStart < 0 ? "" : textOf(messages[turnStart]);
  return {
    instructions: texts(messages, "system", "developer").filter(Boolean).join("\n\n"),
    prompt,
    compacting: COMPACTION.test(prompt),
    toolResults: texts(messages.slice(turnStart + 1), "tool"),
    images: messages.flatMap(partsOf).filter(({ type }) => IMAGE_PARTS.includes(type)).length,
  };
}

export function partsOf({ content }) {
  return typeof content === "string" ? [{ type: "text", text: content }] : content ?? [];
}

export function freshId(prefix) {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

/** Three pieces, cut with no regard for JSON, as a model's tokens are. */
export function fragments(text) {
  const characters = [...text];
  const size = Math.ceil(characters.length / 3);
  return [0, 1, 2].map((n) => characters.slice(n * size, (n + 1) * size).join("")).filter(Boolean);
}

function textOf(message) {
  return partsOf(message).flatMap(({ text }) => text || []).join("\n");
}
