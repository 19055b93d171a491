// A tool's call that needs approval is a stored proposal. Approving it starts a turn, which makes the call and then has
// the model go on with the request. So no turn waits for the owner, and the call outlasts a restart.
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import type { CallApproval, ProposalDraft, StoredMessage, WaitingCall } from "../../api/approvals.ts";
import type { ExposureRecord } from "../../api/exposure.ts";
import { audienceOf, fetchMessage, type IncomingMessage } from "../../api/messages.ts";
import { isLivePart } from "../../api/prompt.ts";
import type { TurnContext } from "../../api/tool.ts";
import type { TurnInput, TurnRequest } from "../../api/turns.ts";
import type { Environment } from "../environment.ts";

const CRASH_REPORT = "A restart cut off my answer to the call that you approved. Ask me to go on.";

/** The payload of a call's proposal: one of the model's tools, and the arguments as the model wrote them. */
export interface ToolCall {
  tool: string;
  arguments: Record<string, unknown>;
}

export function draftOf(
  payload: ToolCall,
  approval: CallApproval,
  { request, parts }: Pick<TurnContext, "request" | "parts">,
  exposure: ExposureRecord,
): ProposalDraft {
  const { id, actor, audience, note, limits, input, about } = request;
  const isScheduled = actor.kind === "system";
  const stored = (message: IncomingMessage): StoredMessage => ({ ...audienceOf(message), id: message.id });
  const call: WaitingCall = {
    version: approval.version,
    exposure,
    request: {
      audience,
      note,
      limits,
      isScheduled,
      messages: input.flatMap((one) => "message" in one ? [{ ...stored(one.message), byTool: one.byTool }] : []),
      texts: parts.filter((part) => !part.messageId && !isLivePart(part)).map(({ text }) => text),
      liveTexts: parts.some(isLivePart) ? parts.filter(isLivePart).map(({ text }) => text) : undefined,
      about: about && stored(about),
    },
  };
  const summary = [
    approval.summary,
    isScheduled && "A scheduled prompt asks for it.",
    audience.guildId && `The answer goes to <#${audience.channelId}>.`,
  ].filter(Boolean).join(" ");
  return { kind: "call", payload, summary, quotes: approval.quotes, requestId: id, call };
}

/** The request that makes an approved call, and goes on with what was asked. A message deleted since is left out. */
export async function requestAfter(
  { bot, owner }: Pick<Environment, "bot" | "owner">,
  proposalId: string,
  { request: { isScheduled, messages, texts, liveTexts = [], about, ...kept } }: WaitingCall,
): Promise<TurnRequest> {
  const reread = (one: StoredMessage): Promise<IncomingMessage | undefined> =>
    fetchMessage(bot, one, one.id).catch(ignoreFailure);
  const asked = await Promise.all(messages.map(async (one): Promise<TurnInput[]> => {
    const message = await reread(one);
    return message ? [{ message, byTool: one.byTool }] : [];
  }));
  const id = crypto.randomUUID();
  return {
    ...kept,
    id,
    actor: isScheduled ? { kind: "system", onBehalfOf: owner } : owner,
    input: [...asked.flat(), ...liveTexts.map((text) => ({ text, isLive: true })), ...texts.map((text) => ({ text }))],
    about: about && await reread(about),
    approvedCallId: proposalId,
    // An approval works once, so its turn is not turned away.
    isOwed: true,
    afterCrash: { report: CRASH_REPORT },
    ...isScheduled && { conversation: id, endsConversation: true, maySayNothing: true },
  };
}
