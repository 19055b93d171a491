import { checkChat } from "./chat_rules.ts";
import { fragments, freshId, summarise } from "./conversation.ts";

const usageOf = ({ input = 100, output = 10 } = {}) => ({
  prompt_tokens: input,
  completion_tokens: output,
  total_tokens: input + output,
});

/** OpenAI's Chat Completions format. */
export const chat = {
  name: "chat",
  check: checkChat,

  read({ messages, tools }) {
    return { ...summarise(messages), tools: (tools ?? []).map((tool) => tool.function?.name ?? tool.type) };
  },

  open({ model, body, tokens }, write, service) {
    const head = { id: freshId("chatcmpl"), object: "chat.completion.chunk", created: Math.floor(Date.now() / 1000) };
    const chunk = (fields) => write(`data: ${JSON.stringify({ ...head, model, ...fields })}\n\n`);
    const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
    let calls = 0;

    delta({ role: "assistant", content: "" });
    return {
      text: (content) => delta({ content }),
      // OpenRouter and Ollama use the first name, and llama.cpp the second.
      reasoning(text) {
        const deltas = service?.reasoningDeltas?.(text) ??
          [{ content: null, reasoning: text, reasoning_content: text }];
        for (const one of deltas) delta(one);
      },
      call(name, input) {
        const index = calls++;
        const call = { index, id: freshId("call"), type: "function", function: { name, arguments: "" } };
        delta({ tool_calls: [{ ...call, ...service?.callFields?.(call) }] });
        for (const piece of fragments(input)) delta({ tool_calls: [{ index, function: { arguments: piece } }] });
      },
      end({ isCutOff } = {}) {
        delta({}, isCutOff ? "length" : calls ? "tool_calls" : "stop");
        if (body.stream_options?.include_usage) chunk({ choices: [], usage: usageOf(tokens) });
        write("data: [DONE]\n\n");
      },
    };
  },
};
