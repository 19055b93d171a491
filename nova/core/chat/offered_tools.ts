import type { ToolSpec } from "../../../agents/mod.ts";
import { whyOff } from "../../../mcp/api/availability.ts";
import type { Tool } from "../../../mcp/api/tool.ts";
import { CATALOGUE } from "../../../mcp/catalogue.ts";
import { listSchema } from "../../../mcp/listing.ts";
import TOOL_LIST from "../../../mcp/tool_list.json" with { type: "json" };
import { isOwner, may } from "../../api/actor.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import type { ModelTool } from "../../api/tool.ts";
import type { Environment } from "../environment.ts";
import { briefArguments } from "./brief_arguments.ts";
import { CONVERSATION_TOOLS } from "./conversation_tools.ts";
import { describeStep } from "./describe_step.ts";

/** Arguments of the catalogue's tools that Nova chooses, so that its model is neither shown nor allowed them. */
export const RESERVED_ARGUMENTS = ["accountId", "format", "maxCharacters"];

/**
 * Reading tools that Nova's model lacks: Nova chooses the bot, `discord_read` pages through a history too, who
 * reacted is asked too seldom to pay for in every turn, and a turn that waits would hold up its chat.
 */
const LEFT_OUT = [
  "discord_check_access",
  "discord_browse_messages",
  "discord_list_reactions",
  "discord_wait_for_message",
];

/** A tool that a conversation's model has. */
export interface OfferedTool {
  tool: ModelTool;
  spec: ToolSpec;
}

/** By a tool's input, its JSON Schema, which costs too much to work out for each conversation. */
const schemas = new WeakMap<ModelTool["input"], ReturnType<typeof listSchema>>();
/** Every turn lists its tools again, to see whether they have changed. What cannot change is worked out once. */
const shownSchemas = new WeakMap<ModelTool, ToolSpec["inputSchema"]>();
const readersForModel = new WeakMap<Tool, ModelTool>();

/** A conversation's tools, each with what its model is told of it. */
export function toolsFor(...[environment, conversation, agent]: Parameters<typeof allowedTools>): OfferedTool[] {
  return allowedTools(environment, conversation, agent).map((tool) => ({
    tool,
    spec: {
      name: tool.name,
      description: tool.describeFor?.(conversation, agent) ?? tool.description,
      inputSchema: shownSchemas.getOrInsertComputed(tool, shownSchemaOf),
    },
  }));
}

/** The catalogue's reading tools, the core's own and the features', as far as that conversation may have them. */
export function allowedTools(
  { plan: { configuration }, features }: Pick<Environment, "plan" | "features">,
  conversation: ConversationInfo,
  agent: string,
): ModelTool[] {
  const readers = CATALOGUE.filter((tool) => !whyOff(tool, configuration) && !LEFT_OUT.includes(tool.name))
    .map((tool) => readersForModel.getOrInsertComputed(tool, forModel));
  // When Nova acts by itself there is no message to react to, and its answer is only text and files.
  const inConversation = conversation.actor.kind === "system" ? [] : CONVERSATION_TOOLS;
  // A draft that no member asked for may never be posted, so it must leave no trace.
  const onlyReads = conversation.actor.kind === "system" && !isOwner(conversation.actor);
  return [...readers, ...inConversation, ...features.all.flatMap(({ tools = [] }) => tools)]
    .filter(({ effect }) => !onlyReads || effect === "reads" || effect === "browses")
    .filter((tool) => may(conversation.actor, tool) && (tool.isOffered?.(conversation, agent) ?? true));
}

/** Members get only the tools that read a server, and projects are read only in the owner's DM. */
function forModel(tool: Tool): ModelTool {
  return {
    ...tool,
    // The model cannot choose a format, so it is not advised to.
    description: tool.description.split(/(?<=\.) /).filter((sentence) => !/\bformat brief\b/.test(sentence)).join(" "),
    level: tool.toolset === "read" && tool.name !== "discord_list_servers" ? "member" : undefined,
    isOffered: ({ guildId }) => !guildId || tool.toolset !== "projects",
    step: (input, result) => describeStep(tool.name, input, result),
    // Even the choice of a link could tell its site what an app has returned.
    needsApproval: ({ url }, { exposure }) =>
      tool.name === "web_read_link" && exposure.isSealed
        ? { summary: "Open this link, after reading one of your apps.", quotes: [`${url}`] }
        : undefined,
  };
}

function shownSchemaOf({ name, input }: ModelTool): ToolSpec["inputSchema"] {
  // The generated list spells a part that several tools share out only once.
  const listed = TOOL_LIST.find(({ listing }) => listing.name === name)?.listing.inputSchema;
  const schema = listed ?? schemas.getOrInsertComputed(input, listSchema);
  const properties = Object.entries(schema.properties ?? {}).filter(([key]) => !RESERVED_ARGUMENTS.includes(key));
  const shown = listed ? briefArguments(properties) : properties;
  return { ...schema, properties: Object.fromEntries(shown) };
}
