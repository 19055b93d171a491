const MAX_LENGTH = 40;
const AROUND = /\b(?:nova|please|pls|ok|okay|no|wait|actually|sorry|now|just|thanks)\b|[\s,.!…\ufe0f]+/g;
const STOP = /^(?:stop(?:it|that|there|writing|answering)?|🛑|✋)+$/u;
const CANCEL = /^(?:(?:cancel|abort)(?:it|that)?|nevermind|nvm)$/;

/**
 * Whether a message says only to stop: "stop", "wait, stop!", but not "stop using tables". In a reply, "cancel" is more
 * likely about what is replied to.
 */
export function saysStop(text: string, { isReply = false } = {}): boolean {
  const words = text.length > MAX_LENGTH ? "" : text.toLowerCase().replace(AROUND, "");
  return STOP.test(words) || (!isReply && CANCEL.test(words));
}
