// Steering, the to-do list, the context and the effort, in each real CLI's driver.
import assert from "node:assert/strict";
import { createAgent, NO_OUTPUT } from "../../agents/mod.ts";
import { UNMETERED } from "../../host/metering.ts";
import { HARNESSES } from "../support/coding.ts";
import { startModel } from "../support/model/mod.ts";
import { makeHome } from "../support/product.ts";

const TODO_CALLS = {
  codex: (status) => ({ call: "update_plan", input: { plan: [{ step: "Test", status }] } }),
  claude: (status) => ({ call: "TodoWrite", input: { todos: [{ content: "Test", activeForm: "Testing", status }] } }),
};

for (const [name, { agent: agentFor, coding, run }] of Object.entries(HARNESSES)) {
  if (!TODO_CALLS[name]) continue;
  Deno.test(name, async (test) => {
    let steps = [];
    await using model = await startModel(async () => {
      const step = steps.shift() ?? "Done.";
      return [typeof step === "function" ? await step() : step];
    });
    const agent = agentFor()(model);
    using home = makeHome(agent);
    const open = (more) =>
      createAgent({ backend: name, command: agent.settings.command, environment: home.env }, home.path).open({
        profile: "coding",
        instructions: "Work.",
        model: coding?.codex.model,
        workspace: { sandbox: "danger-full-access", approvalPolicy: "untrusted", writableRoots: [], network: false },
        cwd: home.path,
        attachmentsFolder: home.path,
        isProcessAlive: () => false,
        ...more,
      });
    let session = await open({ effort: "low" });
    const close = () => (session.close(), session.ended);
    await using _ = { [Symbol.asyncDispose]: close };
    const turn = (more) =>
      session.runTurn({ meter: UNMETERED, ...NO_OUTPUT, prompt: "go", signal: new AbortController().signal, ...more });
    const timesSent = (word) => JSON.stringify(model.requests.at(-1).body).split(word).length - 1;
    const effortSent = () => {
      const { reasoning, output_config } = model.requests.at(-1).body;
      return (reasoning ?? output_config)?.effort;
    };
    let steered;

    await test.step("reports each change of its to-do list", async () => {
      const lists = [];
      steps = [TODO_CALLS[name]("in_progress"), TODO_CALLS[name]("completed")];
      await turn({ onTodos: (todos) => lists.push(todos) });
      assert.deepEqual(lists, ["in_progress", "completed"].map((status) => [{ text: "Test", status }]));
    });

    await test.step("gives the context of its last call, and the tokens of all", async () => {
      steps = [TODO_CALLS[name]("completed")];
      const { usage, context } = await turn();
      assert.deepEqual([usage.inputTokens, Math.floor(context.usedTokens / 100), context.maxTokens > 1e5], [
        200,
        1,
        true,
      ]);
    });

    await test.step("takes a message that comes while it asks for approval, once, and finishes the command", async () => {
      steps = [run("touch a; echo whole$((1+1))")];
      const requestPermission = () => (steered = session.steer({ prompt: "tulip" }), Promise.resolve("once"));
      await turn({ user: { requestPermission } });
      assert.deepEqual([await steered, timesSent("tulip"), timesSent("whole2")], [true, 1, 1]);
    });

    await test.step("gets a message that comes as the model finishes exactly if it says so", async () => {
      steps = [() => (steered = session.steer({ prompt: "daisy" }), "First.")];
      await turn();
      const inTurn = timesSent("daisy");
      await turn();
      assert.deepEqual([inTurn, timesSent("daisy")], await steered ? [1, 1] : [0, 0]);
    });

    await test.step("refuses a message between turns", async () => {
      assert.equal(await session.steer({ prompt: "late" }), false);
    });

    await test.step("keeps a message that an interruption overtakes exactly if it says so", async () => {
      const stop = new AbortController();
      steps = [run("touch b")];
      const requestPermission = async () => {
        steered = session.steer({ prompt: "poppy" });
        // A round trip to the model's server gives the message time to be written.
        await fetch(`${model.url}/models`).then((response) => response.text());
        stop.abort();
        return new Promise(() => {});
      };
      await assert.rejects(turn({ user: { requestPermission }, signal: stop.signal }));
      await turn();
      assert.equal(timesSent("poppy"), Number(await steered));
    });

    await test.step("uses the effort that it is opened with, also when resumed", async () => {
      const efforts = [effortSent()];
      for (const effort of ["xhigh", undefined]) {
        await close();
        session = await open({ effort, resumeId: session.id });
        await turn();
        efforts.push(effortSent());
      }
      assert.deepEqual([efforts[0], efforts[1], efforts[2] === "xhigh"], ["low", "xhigh", false]);
    });
  });
}
