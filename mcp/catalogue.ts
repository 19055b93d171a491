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

/** Every tool, in the order that clients list them. After a change, run `deno task generate`. */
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
