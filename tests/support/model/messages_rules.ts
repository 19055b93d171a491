import { partsOf } from "./conversation.ts";

const ROLES = ["system", "user", "assistant"];
const TOOL_NAME = /^[\w-]{1,128}$/;
const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

/** Why the Messages service would answer this body with a 400, if it would. */
export function checkMessages({ model, max_tokens, messages, tools = [] }) {
  if (!model || !Number.isInteger(max_tokens)) return "'model' and 'max_tokens' are required.";
  if (!Array.isArray(messages) || !messages.length) return "messages: at least one message is required.";
  if (tools.some(({ name = "" }) => !TOOL_NAME.test(name))) return `tools: a name must match ${TOOL_NAME}.`;
  if (tools.some(({ type = "custom", input_schema }) => type === "custom" && input_schema?.type !== "object")) {
    return "tools: an 'input_schema' must have the type 'object'.";
  }
  return messages.map(checkMessage).find(Boolean) ?? checkToolAnswers(messages);
}

function checkMessage(message, index) {
  const where = `messages.${index}`;
  if (!ROLES.includes(message.role)) return `${where}: '${message.role}' is not a role.`;
  for (const { type, text, source } of partsOf(message).flatMap((part) => [part, ...blocksIn(part)])) {
    if (type === "text" && !text) return `${where}: text content blocks must be non-empty.`;
    if (type === "image" && source?.type === "base64" && !IMAGE_TYPES.includes(source.media_type)) {
      return `${where}: an image's 'media_type' must be one of ${IMAGE_TYPES.join(", ")}.`;
    }
  }
}

function blocksIn({ content }) {
  return Array.isArray(content) ? content : [];
}

/** Each call must be answered once, in the next message. */
function checkToolAnswers(messages) {
  let open = new Set();
  for (const message of messages) {
    const blocks = (wanted) => partsOf(message).filter(({ type }) => type === wanted);
    if (!blocks("tool_result").every(({ tool_use_id }) => open.delete(tool_use_id))) {
      return "Each 'tool_result' block must have a corresponding 'tool_use' block in the previous message.";
    }
    if (open.size) break;
    open = new Set(blocks("tool_use").map(({ id }) => id));
  }
  if (open.size) return `'tool_use' ids were found without 'tool_result' blocks after them: ${[...open].join(", ")}.`;
}
