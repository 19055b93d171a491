import { type Agent, AgentError, createAgent, type ModelInfo, NO_OUTPUT } from "../../agents/mod.ts";
import { createLog } from "../../host/log.ts";
import { UNMETERED } from "../../host/metering.ts";
import type { ModelTask } from "./model_jobs.ts";

/** A local model may have to load first, and Codex takes two minutes to give up on a blocked WebSocket. */
const TURN_MS = 180_000;
const MAX_TOOL_CALLS = 5;
const TOOL = {
  name: "get_code",
  description: "Get the code.",
  inputSchema: { type: "object", properties: {}, additionalProperties: false },
};

export interface ModelListing {
  /** Undefined if the service lists none. */
  models?: ModelInfo[];
  /** The model that Nova would use if none is chosen. */
  usual: string;
}

export interface TestTurn {
  model: string;
  seconds: number;
  warnings: string[];
}

/** Carries out one job, inside the `model` worker. */
export async function runModelTask({ action, backEnd, model, scratch }: ModelTask): Promise<ModelListing | TestTurn> {
  const agent = createAgent(backEnd, scratch, createLog({ log: { level: "silent", format: "text" }, credentials: [] }));
  try {
    await agent.check();
    return action === "list" ? { models: await agent.models(), usual: model } : await runTestTurn(agent, model);
  } finally {
    agent.close();
  }
}

/** One real turn, in a session like Nova's, whose answer is known only to a tool. */
async function runTestTurn(agent: Agent, model: string): Promise<TestTurn> {
  const [started, code] = [performance.now(), `${1000 + Math.floor(Math.random() * 9000)}`];
  const session = await agent.open({
    profile: "chat",
    model,
    tier: "default",
    instructions: "You are being tested. Do what the request says.",
    tools: [TOOL],
    webSearch: "disabled",
  });
  const [late, looping] = [AbortSignal.timeout(TURN_MS), new AbortController()];
  let calls = 0;
  try {
    const { text } = await session.runTurn({
      ...NO_OUTPUT,
      prompt: JSON.stringify({ request: `Call the tool ${TOOL.name} once, and then tell me the code.` }),
      signal: AbortSignal.any([late, looping.signal]),
      budgetMs: TURN_MS,
      meter: UNMETERED,
      callTool(name) {
        if (++calls > MAX_TOOL_CALLS) looping.abort(new AgentError(`${model} would not stop calling tools.`));
        if (name === TOOL.name) return Promise.resolve({ text: `The code is ${code}.` });
        looping.abort(new AgentError(`${model} called a tool that does not exist.`));
        return NO_OUTPUT.callTool(name, {});
      },
    });
    if (calls === 0) throw new AgentError(`${model} answered without calling its tool, and Nova needs tools.`);
    const ignored = text.includes(code) ? [] : [`${model} did not use the tool's result, so expect poor answers.`];
    const seconds = Math.round((performance.now() - started) / 100) / 10;
    return { model, seconds, warnings: [...ignored, ...await agent.warnings?.() ?? []] };
  } catch (error) {
    throw late.aborted ? new AgentError(`${model} did not finish within ${TURN_MS / 1000} s.`) : error;
  } finally {
    session.close();
  }
}
