import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { withDeadline } from "../emulator/waiters.ts";
import { lacks } from "../systems.ts";

/** Connects the official MCP client to a server that `serveInProcess` or `serveInChild` started. */
export async function connectClient(server, home, clientName = "discord-nova-tests") {
  const client = new Client({ name: clientName, version: "1" });
  const protocolErrors = [];
  client.onerror = (error) => protocolErrors.push(error);
  await client.connect(server.transport).catch((cause) =>
    Promise.reject(new Error(`The server did not start: ${server.log}`, { cause }))
  );

  // The client gives up after a minute, and does not say on what.
  const raw = (name, input = {}, options) =>
    client.callTool({ name, arguments: input }, undefined, options).catch((error) => {
      error.message = `${name}: ${error.message}`;
      throw error;
    });
  return {
    client,
    home,
    pid: server.transport.pid,
    protocolErrors,
    raw,

    /** The result of a call that has to succeed. */
    async call(name, input, options) {
      const { isError, content, structuredContent } = await raw(name, input, options);
      assert.ok(!isError, `${name} failed: ${content[0].text}\n${server.log}`);
      assert.deepEqual(JSON.parse(content[0].text), structuredContent, "the text and the structure say the same");
      return structuredContent;
    },

    /** The `error` of a call that has to fail, with the result's other fields. */
    async failure(name, input) {
      const { isError, content, structuredContent: { error, ...rest } } = await raw(name, input);
      assert.ok(isError, `${name} succeeded: ${content[0].text}`);
      assert.ok(content[0].text.startsWith(`Error: ${error.message}`));
      assert.doesNotMatch(error.message, /inside discord-nova|\n\s+at /, server.log);
      return { ...rest, ...error };
    },

    /** Ends the server, and gives all that it logged. */
    async stop() {
      await client.close();
      await withDeadline(server.ended, "the MCP server to end");
      return server.log;
    },

    async [Symbol.asyncDispose]() {
      await client.close();
      // Windows does not remove a folder while a process runs in it.
      if (!lacks("Windows") && server.ended) await withDeadline(server.ended, "the MCP server to end");
      home[Symbol.dispose]();
    },
  };
}
