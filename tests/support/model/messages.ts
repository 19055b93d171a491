import { fragments, freshId, partsOf, summarise } from "./conversation.ts";
import { checkMessages } from "./messages_rules.ts";

const USAGE = { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30, output_tokens: 10 };
const ERROR_TYPES = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};
/** What Claude Code adds to the user's side of a conversation. */
const ADDED_TEXT = /^\s*(<(system-reminder|command-name|local-command-\w+)>|\[Request interrupted by user)/;

/** Anthropic's Messages format, as far as Claude Code uses it. */
export const messages = {
  name: "messages",
  check: checkMessages,

  errorBody(status, message) {
    const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
    return { type: "error", error: { type, message } };
  },

  read({ system, messages, tools = [] }) {
    return {
      ...summarise([{ role: "system", content: system }, ...messages.flatMap(separate)]),
      tools: tools.map(({ name }) => name),
    };
  },

  open({ model, tools }, write) {
    const send = (type, fields) => write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    let index = -1;
    /** The type of the block that deltas are adding to, until a step of another kind ends it. */
    let current;
    let stop_reason = "end_turn";
    const delta = (delta) => send("content_block_delta", { index, delta });

    function startBlock(content_block) {
      finishBlock();
      current = content_block.type;
      send("content_block_start", { index: ++index, content_block });
    }

    function finishBlock() {
      if (current === "thinking") delta({ type: "signature_delta", signature: btoa(freshId("signature")) });
      if (current) send("content_block_stop", { index });
    }

    const head = { id: freshId("msg"), type: "message", role: "assistant", model, content: [] };
    const usage = { ...USAGE, output_tokens: 1 };
    send("message_start", { message: { ...head, stop_reason: null, stop_sequence: null, usage } });
    return {
      text(text) {
        if (current !== "text") startBlock({ type: "text", text: "" });
        delta({ type: "text_delta", text });
      },
      reasoning(thinking) {
        if (current !== "thinking") startBlock({ type: "thinking", thinking: "", signature: "" });
        delta({ type: "thinking_delta", thinking });
      },
      call(called, input) {
        stop_reason = "tool_use";
        startBlock({ type: "tool_use", id: freshId("toolu"), name: fullName(called, tools), input: {} });
        for (const partial_json of fragments(input)) delta({ type: "input_json_delta", partial_json });
      },
      end({ isCutOff } = {}) {
        if (isCutOff) stop_reason = "max_tokens";
        finishBlock();
        send("message_delta", { delta: { stop_reason, stop_sequence: null }, usage: USAGE });
        send("message_stop");
      },
    };
  },
};

/** One message for each block of the user's, because Claude Code merges tool results and successive turns into one. */
function separate(message) {
  if (message.role !== "user") return message;
  return partsOf(message).flatMap((part) => {
    if (part.type === "tool_result") return { role: "tool", content: part.content };
    return ADDED_TEXT.test(part.text) ? [] : { role: "user", content: [part] };
  });
}

/** An MCP tool is offered as `mcp__server__name`. A script may call a tool that was never offered, as a model may. */
function fullName(called, offered) {
  if (offered.includes(called)) return called;
  return offered.find((name) => name.match(/^mcp__.+?__(.+)$/)?.[1] === called) ?? called;
}
