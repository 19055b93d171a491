import type { Tool } from "./api/tool.ts";
import { checkAccess } from "./tools/access.ts";
import { readActivity } from "./tools/activity.ts";
import { fetchAttachment } from "./tools/attachments.ts";
import { readAttachment, readPdf } from "./tools/documents.ts";
import { browseMessages, listPins, messageContext, read } from "./tools/history.ts";
import { findMembers, listMembers, listRoles, userInfo } from "./tools/people.ts";
import { listReactions } from "./tools/reactions.ts";
import { researchTopic, searchBatch } from "./tools/research.ts";
import { readToolResult } from "./tools/results.ts";
import { searchTool } from "./tools/search.ts";
import { listChannels, listExpressions, listServers } from "./tools/servers.ts";
import { activityStats } from "./tools/stats.ts";
import { listTickets } from "./tools/tickets.ts";
import { listUnanswered } from "./tools/unanswered.ts";

/** The start of the catalogue. A client that only reads never loads the rest, with its many schemas. */
export const READ_TOOLS: Tool[] = [
  listServers,
  listChannels,
  readActivity,
  read,
  messageContext,
  browseMessages,
  listPins,
  listReactions,
  searchTool,
  searchBatch,
  researchTopic,
  activityStats,
  listTickets,
  listUnanswered,
  fetchAttachment,
  readPdf,
  readAttachment,
  findMembers,
  listMembers,
  userInfo,
  listRoles,
  listExpressions,
  checkAccess,
  readToolResult,
];
