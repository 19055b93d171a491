import { isCompaction, openNova, turnOf } from "./nova.ts";
import { filesWith } from "./recall.ts";

/** With this much room, earlier turns may take 20,000 tokens, however long Nova's instructions are. */
export const largeContext = (model) => ({
  settings: { backend: "openai", baseUrl: model.url, model: "scripted", contextTokens: 100_000 },
});

export const compactions = ({ model }) => model.requests.filter(isCompaction);
/** The last request for an answer, and its turn. */
export const lastAsked = ({ model }) => model.requests.findLast((request) => !isCompaction(request));
export const lastTurn = (nova) => turnOf(lastAsked(nova));
/** All that the model had in its context for its last answer, apart from what recall has added. */
export const contextOf = (nova) =>
  lastAsked(nova).body.messages.slice(1).map(({ content }) =>
    content?.startsWith("{") ? JSON.stringify({ ...JSON.parse(content), recalled: undefined }) : content
  ).join("\n");
export const factsIn = (text) => [...new Set(text?.match(/fact-\w+/g))].sort();

/** A summary with every `fact-…` that the model was given. */
export const summaryOf = ({ prompt }) =>
  JSON.stringify({ topic: "Facts", openQuestions: ["Which is next?"], summary: `Known: ${factsIn(prompt).join(" ")}` });
/** An answer of about this many tokens, which goes out as a file. */
const longAnswer = (tokens) => `\`\`\`\n${`${"0".repeat(100).padStart(400)}\n`.repeat(tokens / 101)}\`\`\``;
/** No answer repeats a fact, so only a request or a summary can bring one into a context. */
function answerTo({ prompt }) {
  if (prompt.includes('"optional":true')) return "NO_REPLY";
  const [, tokens] = /long (\d+)"}$/.exec(prompt) ?? [];
  return tokens ? longAnswer(tokens) : "Noted.";
}
export const scriptWith = (summarise = summaryOf) => (request) =>
  isCompaction(request) ? summarise(request) : answerTo(request);

export const openWithSummaries = (options) => openNova({ agent: largeContext, script: scriptWith(), ...options });

/** Pushes all that was said in a channel out of the recent messages that a prompt shows. */
export function bury(channel, person) {
  for (let count = 0; count < 30; count++) channel.post(person, "hi");
}

/** Says `fact-<name>` for each name, and gets a long answer to each. Four of those fill a context. */
export async function tellFacts(nova, names, tokens = 5500) {
  for (const name of names) await nova.ask(nova.dm, tokens ? `fact-${name} long ${tokens}` : `fact-${name}`);
}

/** Whether nova.sqlite or any other file has these bytes. */
export const isOnDisk = (nova, text) => filesWith(nova, text).length > 0;
