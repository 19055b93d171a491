import { INLINE_CODE, mask, maskCode } from "../../gateway/markdown/code.ts";

const QUESTION_START =
  /^\W*(who|what|when|where|why|which|how|(can|could|would|will|should|do|does|did|is|are|has) (you|we|i|it|this|that|there|any\w+|some\w+)|any(one|body) know)\b/i;

/** Whether a text asks something, outside its code, links and quotes. */
export function readsAsQuestion(content: string): boolean {
  const words = mask(INLINE_CODE, maskCode(content)).replace(/https?:\S+|^> .*/gm, "");
  return /[?？؟]/.test(words) || QUESTION_START.test(words);
}
