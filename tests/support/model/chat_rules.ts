import { parseJson } from "../../../host/peer.ts";
import { partsOf } from "./conversation.ts";

const ROLES = ["system", "developer", "user", "assistant", "tool"];
const TOOL_NAME = /^[\w-]{1,64}$/;

/** Why the Chat Completions service would answer this body with a 400, if it would. */
export function checkChat({ model, messages, tools }) {
  if (!model) return "You must provide a model parameter.";
  if (!Array.isArray(messages) || !messages.length) return "'messages' must be an array with at least one message.";
  if (tools?.length === 0) return "'tools' must not be an empty array.";
  if (tools?.some((tool) => tool.type === "function" && !TOOL_NAME.test(tool.function?.name ?? ""))) {
    return `A tool's 'function.name' must match ${TOOL_NAME}.`;
  }
  return messages.map(checkMessage).find(Boolean) ?? checkToolAnswers(messages);
}

function checkMessage(message, index) {
  const { role, content, tool_calls: calls } = message;
  const where = `messages[${index}]`;
  if (!ROLES.includes(role)) return `${where}: '${role}' is not a role.`;
  if (calls?.length === 0) return `${where}: 'tool_calls' must not be an empty array.`;
  if (calls?.some((call) => !call.id || call.type !== "function" || typeof call.function?.arguments !== "string")) {
    return `${where}: a tool call needs an 'id', the type 'function' and its arguments as a string.`;
  }
  if (calls?.some((call) => parseJson(call.function.arguments)?.constructor !== Object)) {
    return `${where}: a tool call's arguments must be a JSON object.`;
  }
  if (role === "assistant" && !calls && !content?.length) return `${where}: an assistant's message must not be empty.`;
  if (typeof content !== "string" && !Array.isArray(content) && (content || !calls)) {
    return `${where}: 'content' must be a string or an array of parts.`;
  }
  for (const part of partsOf(message)) {
    if (part.type === "image_url") {
      if (role !== "user") return `${where}: image URLs are only allowed for messages with role 'user'.`;
      if (typeof part.image_url?.url !== "string") return `${where}: 'image_url' must be an object with a 'url'.`;
    } else if (part.type === "thinking" && role === "assistant") continue;
    else if (part.type !== "text" || typeof part.text !== "string") return `${where}: invalid content part.`;
  }
}

/** Each call must be answered once, before any other kind of message. */
function checkToolAnswers(messages) {
  let open = new Set();
  for (const { role, tool_calls, tool_call_id } of messages) {
    if (role === "tool") {
      if (open.delete(tool_call_id)) continue;
      return "A message with role 'tool' must be a response to a preceding message with 'tool_calls'.";
    }
    if (open.size) break;
    open = new Set(tool_calls?.map(({ id }) => id));
  }
  if (open.size) return `These tool calls did not have response messages: ${[...open].join(", ")}.`;
}
