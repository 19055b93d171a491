// Codex's events that are too slow or too rare to provoke with the real program, which is in tests/real.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { CodexAgent } from "../../agents/codex/agent.ts";
import { UsageCounter } from "../../agents/codex/spending.ts";
import { TurnEvents } from "../../agents/codex/turn_events.ts";
import { StallTimer } from "../../agents/driver/stall_timer.ts";
import { NO_OUTPUT } from "../../agents/mod.ts";
import { takeWires } from "../support/model/wires.ts";

function startTurn() {
  const seen = { reconnects: 0, stall: new StallTimer(120_000) };
  const turn = { ...NO_OUTPUT, onReconnect: () => seen.reconnects++ };
  const events = new TurnEvents(
    turn,
    seen.stall,
    ({ usage }) => seen.usage = usage,
    assert.fail,
    () => seen.gaveUp = true,
  );
  return Object.assign(seen, { events, tell: (method, event) => events.handle(method, event) });
}

Deno.test("Codex is waited for while it counts its retries, and not while it waits for the network", () => {
  using time = mock.timers;
  time.enable({ apis: ["setTimeout"] });
  const turn = startTurn();
  for (const count of [2, 3, 4, 5]) {
    turn.tell("error", { error: { message: `Reconnecting... ${count}/5` } });
    time.tick(18_000);
  }
  turn.tell("warning", { message: "Falling back from WebSockets to HTTPS transport. request timed out" });
  time.tick(60_000);
  assert.deepEqual([turn.gaveUp, turn.reconnects], [undefined, 5]);
  turn.tell("error", { error: { message: "Reconnecting... waiting for network" } });
  time.tick(20_000);
  assert.equal(turn.gaveUp, true);
});

Deno.test("Codex's message that stalls is noticed after a quarter of the budget, and a silent tool call is not", () => {
  using time = mock.timers;
  time.enable({ apis: ["setTimeout"] });
  for (const isWhole of [false, true]) {
    const [turn, item] = [startTurn(), { type: "agentMessage", id: "m", text: "Hi" }];
    turn.tell("item/started", { item });
    turn.tell("item/agentMessage/delta", { itemId: "m", delta: "Hi" });
    if (isWhole) turn.tell("item/completed", { item });
    time.tick(30_000);
    assert.equal(turn.stall.signal.aborted, !isWhole);
  }
});

Deno.test("a call that Codex reports again is counted once, even in the next turn", () => {
  const counter = new UsageCounter();
  const inputTokensOf = (...totals) => {
    const turn = startTurn();
    for (const inputTokens of totals) {
      const event = { tokenUsage: { last: { inputTokens: 100 }, total: { inputTokens } } };
      turn.events.countTokens(event, counter.newUsageIn(event));
    }
    turn.tell("turn/completed", { turn: { status: "completed" } });
    return turn.usage.inputTokens;
  };
  assert.deepEqual([inputTokensOf(100, 100, 200), inputTokensOf(200, 300)], [200, 100]);
});

Deno.test("a Codex that is too old is refused, with the fix, and one built from source is not", async () => {
  using wires = takeWires();
  const folder = Deno.makeTempDirSync();
  const check = (version) => {
    wires.printed = `codex-cli ${version}`;
    const agent = new CodexAgent({ backend: "codex" }, folder);
    return agent.check().finally(() => agent.close());
  };
  await assert.rejects(check("0.167.2"), /Nova needs Codex 0\.168\.0 or later. Run "npm install/);
  for (const version of ["0.168.0", "1.0.0-alpha.2", "0.0.0"]) await check(version);
  Deno.removeSync(folder, { recursive: true });
});
