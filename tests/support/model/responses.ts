import { freshId, summarise } from "./conversation.ts";

const DEFAULT_NAMESPACE = "functions";
const usageOf = ({ input = 100, output = 10 } = {}) => ({
  input_tokens: input,
  input_tokens_details: { cached_tokens: 60 },
  output_tokens: output,
  output_tokens_details: { reasoning_tokens: 2 },
  total_tokens: input + output,
});

/** OpenAI's Responses format, as far as Nova and the Codex CLI use it. */
export const responses = {
  name: "responses",

  check({ model, input }) {
    if (!model || !Array.isArray(input)) return "'model' and an array of 'input' items are required.";
    const idsOf = (type) => new Set(input.filter((item) => item.type === type).map(({ call_id }) => call_id));
    const [calls, outputs] = [idsOf("function_call"), idsOf("function_call_output")];
    const [unanswered] = calls.difference(outputs);
    if (unanswered) return `No tool output found for function call ${unanswered}.`;
    const [unasked] = outputs.difference(calls);
    if (unasked) return `No tool call found for function call output with call_id ${unasked}.`;
  },

  read(body) {
    const messages = body.input.flatMap((item) => {
      if (item.type?.endsWith("_call_output")) return { role: "tool", content: item.output };
      return (item.type ?? "message") === "message" ? item : [];
    });
    return {
      ...summarise([{ role: "system", content: body.instructions }, ...messages]),
      tools: [...offeredTools(body).keys()],
    };
  },

  open({ body, tokens }, write, service) {
    const id = freshId("resp");
    const send = (type, fields) => write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    /** The message or reasoning that deltas are adding to, until a step of another kind ends it. */
    let current;
    let phase;

    function extend(item, delta) {
      if (current?.item.type !== item.type) {
        finishItem();
        current = { item: { ...item, id: freshId(item.type === "message" ? "msg" : "rs") }, text: "" };
        send("response.output_item.added", { item: current.item });
      }
      current.text += delta;
      return { item_id: current.item.id, delta };
    }

    function finishItem() {
      if (!current) return;
      const { item, text } = current;
      const whole = item.type === "message"
        ? { content: [{ type: "output_text", text }] }
        : { summary: [{ type: "summary_text", text }], ...service?.reasoningFields?.(item, body) };
      send("response.output_item.done", { item: { ...item, ...whole } });
      current = undefined;
    }

    send("response.created", { response: { id } });
    return {
      text(delta) {
        send("response.output_text.delta", extend({ type: "message", role: "assistant", content: [], phase }, delta));
      },
      phase(next) {
        finishItem();
        phase = next;
      },
      reasoning(delta) {
        const fields = extend({ type: "reasoning", summary: [] }, delta);
        send("response.reasoning_summary_text.delta", { ...fields, summary_index: 0 });
      },
      call(called, input) {
        finishItem();
        // A script may call a tool that was never offered, as a model may.
        const { name = called, namespace, type } = offeredTools(body).get(called) ?? {};
        const call = type === "custom"
          ? { type: "custom_tool_call", input }
          : { type: "function_call", arguments: input };
        send("response.output_item.done", {
          item: { ...call, id: freshId("fc"), call_id: freshId("call"), name, namespace },
        });
      },
      end({ isCutOff } = {}) {
        finishItem();
        const cut = { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
        send(`response.${isCutOff ? "incomplete" : "completed"}`, {
          response: { id, usage: usageOf(tokens), ...isCutOff && cut },
        });
      },
    };
  },
};

/**
 * By name: `namespace.name` outside the default namespace, and the type for a hosted tool.
 * Codex gives the tools of its newer models in `additional_tools` items, and those of the others in `tools`.
 */
function offeredTools({ tools, input }) {
  const additional = input.filter(({ type }) => type === "additional_tools").flatMap((item) => item.tools);
  const offered = [...tools ?? [], ...additional].flatMap((tool) => {
    if (tool.type !== "namespace") return tool;
    return tool.tools.map((inner) => ({
      ...inner,
      namespace: tool.name === DEFAULT_NAMESPACE ? undefined : tool.name,
    }));
  });
  return new Map(offered.map((tool) => [[tool.namespace, tool.name ?? tool.type].filter(Boolean).join("."), tool]));
}
