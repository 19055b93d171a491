// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { Discord } from "../../gateway/discord.ts";
import { withoutToolHints } from "../../gateway/protocol/errors.ts";
import type { Configuration } from "../../host/configuration.ts";
import { redactorFor } from "../../host/redact.ts";
import { sends } from "../../host/sandbox/policy.ts";
import { UserError } from "../../host/user_error.ts";
import defaultInstructions from "../../instructions/mcp-server.md" with { type: "text" };
import pushInstructions from "../../instructions/mcp-push.md" with { type: "text" };
import type { ClientTools } from "../handlers.ts";
import { ErrorCode } from "../json_rpc.ts";
import { serve } from "../server.ts";
import type { Toolbox } from "../toolbox.ts";
import { findPlace, type PushPlace } from "./place.ts";
import { replyListing, replyTool } from "./reply_tool.ts";
import { PushSession, TIMING } from "./session.ts";

/** How long a server that cannot start waits for a client to tell. */
const REFUSAL_MS = 500;

export interface PushOptions {
  /** `--push`'s argument. */
  place: string;
  configuration: Configuration;
  toolbox: Toolbox;
  timing?: Partial<typeof TIMING>;
}

/** Serves MCP with `--push`, until the client has gone. Throws a `UserError`, which the client gets too, if it cannot. */
export async function servePush(options: PushOptions, transport: Transport): Promise<void> {
  const { configuration, toolbox, timing } = options;
  const runner = await toolbox.runner();
  const [{ log }, { accounts, watcher }] = [toolbox, runner];
  const redact = redactorFor(configuration.credentials);
  const place = await openPlace(options, new Discord(accounts, new AbortController().signal)).catch(async (cause) => {
    if (!(cause instanceof UserError)) throw cause;
    const message = redact(`Cannot push from ${JSON.stringify(options.place)}. ${withoutToolHints(cause.message)}`);
    await refuseClient(transport, message);
    throw new UserError(message, { cause });
  });

  const session = new PushSession({ place, watcher, log, redact, timing: { ...TIMING, ...timing } });
  const reply = replyTool(place);
  const tools: ClientTools = {
    log,
    listed: [...toolbox.listed, replyListing(reply)],
    call(name, input, callOptions) {
      session.noteCall(name, input);
      return name === reply.name ? runner.call(reply, input, callOptions) : toolbox.call(name, input, callOptions);
    },
  };
  await session.announce();
  // The part on pushing comes first, since Claude Code cuts long instructions.
  await serve(tools, transport, `${pushInstructions}\n${configuration.instructions ?? defaultInstructions}`, session);
  await session.close();
}

async function openPlace({ place, configuration }: PushOptions, discord: Discord): Promise<PushPlace> {
  if (!sends(configuration)) throw new UserError("Replies and buttons need the send toolset, and no --read-only.");
  if (!place.trim()) throw new UserError("Give dm, or a channel's name, ID or link. In a shell, quote a # sign.");
  return await findPlace(place.trim(), discord);
}

/** Fails the client's handshake with the reason, because a client shows that and hides standard error. */
async function refuseClient(transport: Transport, message: string): Promise<void> {
  const { promise: done, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, REFUSAL_MS);
  transport.onclose = resolve;
  transport.onmessage = async (request) => {
    if (!("id" in request && "method" in request)) return;
    const isHandshake = request.method === "initialize";
    const code = isHandshake ? ErrorCode.InternalError : ErrorCode.MethodNotFound;
    await transport.send({ jsonrpc: "2.0", id: request.id, error: { code, message } });
    if (isHandshake) resolve();
  };
  await transport.start();
  await done;
  clearTimeout(timer);
}
