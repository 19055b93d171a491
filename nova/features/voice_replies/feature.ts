import { MessageFlags } from "discord-api-types/v10";
import PQueue from "p-queue";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import { isOwner } from "../../api/actor.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { spenderOf } from "../../api/meter.ts";
import { plainText } from "../../api/plain_text.ts";
import { messagesOf, type TurnRequest } from "../../api/turns.ts";
import { readAloud } from "./read_aloud.ts";

export function open({ host, preferences, messenger, owner, log, signal, on }: FeatureContext): Feature {
  const running = new Map<string, TurnRequest>();
  /** One at a time, so that voice messages come in the order of their answers. */
  const queue = new PQueue({ concurrency: 1 });
  /** Why the last one failed. The owner is told each cause once, until one works again. */
  let problem: string | undefined;

  async function reply({ id: requestId, actor, audience }: TurnRequest, answer: string): Promise<void> {
    const { channelId } = audience;
    try {
      const voice = await host.recordVoiceMessage(readAloud(answer, host.timeZone), signal, spenderOf(actor, audience));
      if (voice) await messenger.postVoice(requestId, channelId, voice);
      problem = undefined;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof UserError)) throw error;
      const why = withoutToolHints(error.message).replace(/\.$/, "");
      log.warn("voice message failed", { requestId });
      if (why === problem) return;
      problem = why;
      messenger.status({ requestId: `voice-reply:${requestId}`, channelId, everyMs: 1000, isSilent: true })
        .show(`-# I could not send that as a voice message: ${plainText(why, 300)}.`);
    }
  }

  const hasVoiceNote = (request: TurnRequest): boolean =>
    messagesOf(request).some(({ author, flags = 0 }) => author.id === owner.id && flags & MessageFlags.IsVoiceMessage);

  on("turnStart", (request) => isOwner(request.actor) && !request.output && running.set(request.id, request));
  on("turnEnd", (id, { outcome, text }) => {
    const request = running.get(id);
    running.delete(id);
    if (!request || outcome !== "answered" || !preferences.values.voiceReplies || !hasVoiceNote(request)) return;
    return queue.add(() => reply(request, text));
  });

  return {
    problems: () => problem && preferences.values.voiceReplies ? ["The last voice message could not be sent."] : [],
  };
}
