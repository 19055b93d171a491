import type { Tool } from "./api/tool.ts";
import { READ_TOOLS } from "./read_tools.ts";
import { ADMIN_TOOLS } from "./tools/admin/list.ts";
import { ask } from "./tools/ask.ts";
import { addReaction, deleteMessage, editMessage } from "./tools/change.ts";
import { sendDirectMessage } from "./tools/direct.ts";
import { readLink } from "./tools/documents.ts";
import { getChannel, getMessage, getServerInfo, readMessages } from "./tools/legacy.ts";
import { LISTENER_TOOLS, novaControl } from "./tools/listener.ts";
import { addRole, createCategory, createChannel, createRole, removeRole } from "./tools/manage.ts";
import { manageMessage } from "./tools/manage_message.ts";
import { MODERATION_TOOLS } from "./tools/moderation.ts";
import { listProjects, readProjectFile, searchProject } from "./tools/projects.ts";
import { saveAttachment } from "./tools/save_attachment.ts";
import { forwardMessages, reply, sendMessage, sendMessages } from "./tools/send.ts";
import { createThread, updateThread } from "./tools/threads.ts";
import { waitForMessage } from "./tools/wait.ts";

/** Every tool, in the order that clients list them. After a change, run `deno task generate`. */
export const CATALOGUE: Tool[] = [
  ...READ_TOOLS,
  sendMessage,
  reply,
  sendMessages,
  forwardMessages,
  sendDirectMessage,
  ask,
  waitForMessage,
  editMessage,
  deleteMessage,
  addReaction,
  manageMessage,
  createThread,
  updateThread,
  createChannel,
  createCategory,
  createRole,
  addRole,
  removeRole,
  ...ADMIN_TOOLS,
  ...MODERATION_TOOLS,
  readLink,
  saveAttachment,
  listProjects,
  searchProject,
  readProjectFile,
  ...LISTENER_TOOLS,
  novaControl,
  getMessage,
  readMessages,
  getChannel,
  getServerInfo,
];
