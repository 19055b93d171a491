// What is recorded of the real Codex and Claude Code. The scripted model gives each request 100 tokens in and 10 out.
import assert from "node:assert/strict";
import { createAgent, NO_OUTPUT } from "../../agents/mod.ts";
import { SpendingRefusedError } from "../../host/metering.ts";
import { withClaude } from "../support/claude.ts";
import { withCodex } from "../support/codex.ts";
import { openMeter } from "../support/core_meter.ts";
import { startModel } from "../support/model/mod.ts";
import { inTurn } from "../support/model/thread.ts";
import { makeHome } from "../support/product.ts";

const NEVER = new AbortController().signal;
const LOOK = { name: "look", description: "Look.", inputSchema: { type: "object", properties: {} } };
const ROW = "outcome, source, cost, input_tokens, cached_input_tokens, output_tokens";
const PROGRAMS = {
  codex: {
    agentFor: withCodex,
    model: "gpt-6.1-sol",
    look: [{ call: "look" }],
    command: [{ call: "exec_command", input: { cmd: "true" } }],
    row: "done rate card 200 100 60 10",
    cost: 200,
  },
  claude: {
    agentFor: withClaude,
    model: "sonnet",
    look: [{ call: "mcp__nova__look" }],
    command: [{ call: "Bash", input: { command: "echo" } }],
    // Claude Code's own figure, $0.000201, and not the rate card's.
    row: "done service 21 100 60 10",
    cost: 21,
  },
};

async function openProgram(backend, env) {
  const { agentFor, model: name } = PROGRAMS[backend];
  const model = await startModel(() => "Done.");
  const chosen = agentFor()(model);
  const home = makeHome({ ...chosen, settings: undefined, env: { ...chosen.env, ...env } });
  const plan = { backend, command: chosen.settings.command, environment: home.env, toolMode: "direct" };
  const agent = createAgent(plan, home.path, console);
  const sessions = [];
  const open = async (options) =>
    sessions[sessions.push(await agent.open({ model: name, instructions: "Work.", ...options })) - 1];
  return {
    model,
    chat: () => open({ profile: "chat", tools: [LOOK], webSearch: "disabled" }),
    code: (resumeId) =>
      open({
        profile: "coding",
        ...backend === "codex" && { model: "gpt-5.5" },
        workspace: { sandbox: "danger-full-access", approvalPolicy: "never", writableRoots: [], network: false },
        cwd: home.path,
        attachmentsFolder: home.path,
        isProcessAlive: () => false,
        resumeId,
      }),
    /** Gives the calls of some work, how many requests the model got, and what the work threw. */
    async measure(replies, work, cap = Infinity) {
      const rate = { input: 10, output: 100 };
      using bench = openMeter({ prices: { [name]: rate, "gpt-5.5": rate } });
      bench.capAt(cap);
      [model.script, model.requests.length] = [inTurn(...replies), 0];
      const error = await work(bench.calls()).then(() => undefined, (error) => error);
      return { rows: bench.rows(ROW), requests: model.requests.length, error };
    },
    async [Symbol.asyncDispose]() {
      for (const session of sessions) session.close();
      agent.close();
      await Promise.all(sessions.map(({ ended }) => ended));
      await model[Symbol.asyncDispose]();
      home[Symbol.dispose]();
    },
  };
}

const turnIn = (session, more) => (meter) =>
  session.runTurn({ ...NO_OUTPUT, prompt: "{}", signal: NEVER, meter, ...more });
const inputTokensIn = (rows) => rows.reduce((sum, row) => sum + Number(row.split(" ").at(-3)), 0);

for (const [backend, { look, command, row, cost }] of Object.entries(PROGRAMS)) {
  Deno.test(`${backend} on a key`, async (test) => {
    await using program = await openProgram(backend);
    const { measure } = program;
    const chat = await program.chat();

    await test.step("has a call for each request of a tool loop, and of the next turn", async () => {
      assert.deepEqual((await measure([look, "Done."], turnIn(chat))).rows, [row, row]);
      assert.deepEqual((await measure(["Done."], turnIn(chat))).rows, [row]);
    });

    await test.step("is not asked at a cap", async () => {
      const { rows, requests, error } = await measure(["Done."], turnIn(chat), 0);
      assert.deepEqual([rows, requests, error?.name], [[], 0, "SpendingRefusedError"]);
    });

    await test.step("finishes the answer that reaches a cap", async () => {
      assert.equal((await measure(["Done."], turnIn(chat), 1)).error, undefined);
    });

    await test.step("stops an endless loop at a cap, and can go on afterwards", async () => {
      const { rows, requests, error } = await measure([look], turnIn(chat), 2 * cost);
      assert.ok(error instanceof SpendingRefusedError);
      assert.deepEqual(rows.slice(0, 2), [row, row]);
      assert.ok(requests <= 4, `${requests} requests`);
      assert.deepEqual((await measure(["Done."], turnIn(chat))).rows, [row]);
    });

    await test.step("has an interrupted request recorded, as far as it reports", async () => {
      const stop = new AbortController();
      const hanging = async function* () {
        yield "Hi";
        await new Promise(() => {});
      };
      const { rows } = await measure([hanging()], turnIn(chat, { signal: stop.signal, onText: () => stop.abort() }));
      assert.deepEqual(rows, [backend === "codex" ? "interrupted unknown 0 0 0 0" : "interrupted service 12 100 60 1"]);
    });

    let coder = await program.code();
    await test.step("stops a coding turn's own commands at a cap", async () => {
      const { rows, requests, error } = await measure([command], turnIn(coder), 2 * cost);
      assert.ok(error instanceof SpendingRefusedError);
      assert.ok(requests <= 4 && inputTokensIn(rows) >= 200, `${requests} requests: ${rows}`);
    });

    await test.step("does not count a resumed session's earlier turns again", async () => {
      await measure(["Done."], turnIn(coder));
      coder.close();
      await coder.ended;
      coder = await program.code(coder.id);
      assert.deepEqual((await measure(["Done."], turnIn(coder))).rows, [row]);
    });

    await test.step("has a compaction's requests counted", async () => {
      const { rows, requests } = await measure(["A summary."], (meter) => coder.compact(NEVER, meter));
      assert.ok(requests > 0);
      assert.equal(inputTokensIn(rows), 100 * requests);
    });
  });
}

Deno.test("Claude Code on a subscription is counted in tokens, and no cap stops it", async () => {
  await using program = await openProgram("claude", { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" });
  const { rows, error } = await program.measure([PROGRAMS.claude.look, "Done."], turnIn(await program.chat()), 0);
  assert.deepEqual([rows, error], [["done subscription 0 200 120 20"], undefined]);
});
