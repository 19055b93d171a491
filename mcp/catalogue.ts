import type { Configuration } from "../host/configuration.ts";
import type { Tool } from "./tool.ts";
import { checkAccess } from "./tools/access.ts";
import { readActivity } from "./tools/activity.ts";
import { fetchAttachment } from "./tools/attachments.ts";
import { browseMessages, listPins, messageContext, read } from "./tools/history.ts";
import { getChannel, getMessage, getServerInfo, readMessages } from "./tools/legacy.ts";
import { findMembers, listMembers, listRoles, userInfo } from "./tools/people.ts";
import { researchTopic, searchBatch } from "./tools/research.ts";
import { readToolResult } from "./tools/results.ts";
import { searchTool } from "./tools/search.ts";
import { listChannels, listExpressions, listServers } from "./tools/servers.ts";
import { listTickets } from "./tools/tickets.ts";

/** Every tool, in the order that clients list them. */
export const CATALOGUE: Tool[] = [
  listServers,
  listChannels,
  readActivity,
  read,
  messageContext,
  browseMessages,
  listPins,
  searchTool,
  searchBatch,
  researchTopic,
  listTickets,
  fetchAttachment,
  findMembers,
  listMembers,
  userInfo,
  listRoles,
  listExpressions,
  checkAccess,
  readToolResult,
  getMessage,
  readMessages,
  getChannel,
  getServerInfo,
];

/** Why a tool is not offered, if it is not. */
export function whyOff(tool: Tool, configuration: Configuration): string | undefined {
  if (configuration.readOnly && tool.effect !== "reads") return "this server is read-only";
  if (!configuration.toolsets.includes(tool.toolset)) return `its toolset, ${tool.toolset}, is not chosen`;
  return tool.enabled?.(configuration) === false ? "the settings in nova.json leave it out" : undefined;
}
