// @ts-types="@modelcontextprotocol/sdk/types"
import type { GetPromptResult, Prompt } from "@modelcontextprotocol/sdk/types.js";
import extractInsights from "../instructions/prompts/extract-insights.md" with { type: "text" };
import recapDay from "../instructions/prompts/recap-day.md" with { type: "text" };
import summariseChannel from "../instructions/prompts/summarise-channel.md" with { type: "text" };
import triageTickets from "../instructions/prompts/triage-tickets.md" with { type: "text" };
import { toolNamesIn } from "./absent_tools.ts";
import { ErrorCode, RpcError } from "./json_rpc.ts";

const MAX_ARGUMENT_LENGTH = 500;
const server = { name: "server", description: "The server's name, if the bot is in several" };

const DEFINITIONS: (Prompt & { text: string })[] = [
  {
    name: "summarise_channel",
    description: "Summarise a channel or thread, with links",
    arguments: [
      { name: "channel", description: "A name such as #general, or a link", required: true },
      { name: "since", description: "A date, or an age such as 3d; default 24h" },
      server,
    ],
    text: summariseChannel,
  },
  {
    name: "extract_insights",
    description: "Find what a server has said and decided about a topic",
    arguments: [{ name: "topic", description: "What to look into", required: true }, server],
    text: extractInsights,
  },
  {
    name: "recap_day",
    description: "Recap a day across a whole server",
    arguments: [{ name: "day", description: "today (the default), yesterday or a date" }, server],
    text: recapDay,
  },
  {
    name: "triage_tickets",
    description: "Sort the tickets that are waiting for an answer",
    arguments: [{ name: "forum", description: "A name such as #support; default: every forum" }, server],
    text: triageTickets,
  },
];

/** Lists the prompts, but for those that need a tool which is not `offered`. */
export function listPrompts(offered: string[]): Prompt[] {
  return DEFINITIONS.filter(({ text }) => toolNamesIn(text).every((name) => offered.includes(name))).map((
    { text: _text, ...prompt },
  ) => prompt);
}

/** Builds a prompt. The user's values follow the instructions as JSON, so that they cannot be read as instructions. */
export function getPrompt(name: string, given: Record<string, string> = {}): GetPromptResult {
  const refuse = (message: string): RpcError => new RpcError(ErrorCode.InvalidParams, message);
  const prompt = DEFINITIONS.find((candidate) => candidate.name === name);
  if (!prompt) throw refuse(`There is no such prompt. Choose from: ${DEFINITIONS.map((one) => one.name).join(", ")}.`);

  const values = (prompt.arguments ?? []).flatMap(({ name, required }) => {
    const value = given[name]?.trim() ?? "";
    if (required && !value) throw refuse(`The prompt ${prompt.name} needs ${name}.`);
    if (value.length > MAX_ARGUMENT_LENGTH) throw refuse(`${name} must be at most ${MAX_ARGUMENT_LENGTH} characters.`);
    return value ? [[name, value]] : [];
  });
  const text = `${prompt.text}\nMy choices, as JSON: ${JSON.stringify(Object.fromEntries(values))}`;
  return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
}
