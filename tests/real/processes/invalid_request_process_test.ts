import assert from "node:assert/strict";
import { runCli } from "../../support/product.ts";

Deno.test("an invalid request on standard input is refused by its ID, so that its client does not wait for ever", async () => {
  const ping = { jsonrpc: "2.0", method: "ping" };
  const messages = [
    { ...ping, id: 0, params: null },
    { ...ping, id: "a", jsonrpc: undefined },
    [{ ...ping, id: 2 }, ping],
    // None of these awaits an answer that it could recognise.
    { ...ping, params: null },
    { ...ping, id: null },
    { jsonrpc: "2.0", id: 3, result: {} },
    null,
    { ...ping, id: 4 },
  ];
  const { stdout } = await runCli(["mcp"], { input: messages.map((one) => `${JSON.stringify(one)}\n`).join("") });
  const answers = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(
    answers.map(({ id, error, result }) => [id, error?.code ?? result]),
    [[0, -32600], ["a", -32600], [2, -32600], [4, {}]],
  );
});
