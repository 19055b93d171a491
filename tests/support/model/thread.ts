import { OpenAiAgent } from "../../../agents/openai/agent.ts";
import { UNMETERED } from "../../../host/metering.ts";
import { startModel } from "./mod.ts";

const LOOK = {
  name: "look",
  description: "Look.",
  inputSchema: { type: "object", properties: { at: { type: "string" } } },
};

/** The OpenAI-compatible back end in this process, with one thread open on a scripted service. */
export async function openThread({ script, service, api = "chat", apiKey, traits, setup } = {}) {
  const model = Object.assign(await startModel(script), { service });
  const agent = new OpenAiAgent({ backend: "openai", baseUrl: model.url, api, apiKey, models: { scripted: traits } });
  const open = () =>
    agent.open({
      profile: "chat",
      model: "scripted",
      instructions: "Help.",
      tools: [LOOK],
      webSearch: "disabled",
      ...setup,
    });
  const bench = {
    model,
    agent,
    open,
    thread: await open(),
    lastBody: () => model.requests.at(-1).body,

    /** One turn. `failure` is the error that it ended with, if any. */
    async ask(prompt, { result = () => ({ text: "Seen." }), ...more } = {}) {
      const heard = { text: "", calls: [], notices: [] };
      await bench.thread.runTurn({
        meter: UNMETERED,
        prompt,
        pictures: [],
        signal: new AbortController().signal,
        budgetMs: 120_000,
        callTool: (name, input) => (heard.calls.push([name, input]), Promise.resolve(result(input))),
        onText: (delta) => heard.text += delta,
        onTextEnd() {},
        onTextLost: () => heard.text = "",
        onTextWasReasoning: () => heard.text += "<retracted>",
        onNotice: (text) => heard.notices.includes(text) || heard.notices.push(text),
        ...more,
      }).then(({ usage }) => heard.usage = usage, (error) => heard.failure = error);
      return heard;
    },

    [Symbol.asyncDispose]: () => model[Symbol.asyncDispose](),
  };
  return bench;
}

/** A script that gives these replies in turn, and the last from then on. */
export const inTurn = (...replies) => () => replies.length > 1 ? replies.shift() : replies[0];
