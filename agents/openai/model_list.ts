import type { ModelInfo, Price } from "../api/agent.ts";
import type { ListedModel } from "./context_size.ts";

/** OpenAI and Ollama list these beside their chat models, and only the name tells them apart. */
const NOT_FOR_CHAT = /embed|whisper|transcribe|\btts\b|dall-e|gpt-image|\bsora\b|realtime|moderation|davinci|babbage/i;

/** The models of a service's list that can chat and call tools, as far as the list shows. The newest come first. */
export function usableModels(list: ListedModel[]): ModelInfo[] {
  return list.toSorted((a, b) => (b.created ?? 0) - (a.created ?? 0)).flatMap((listed) => {
    const { id, supported_parameters: parameters, context_length: contextTokens, reasoning } = listed;
    if (!id || !(parameters?.includes("tools") ?? !NOT_FOR_CHAT.test(id))) return [];
    return [{ id, contextTokens, efforts: reasoning?.supported_efforts, price: priceOf(listed) }];
  });
}

/** OpenRouter gives dollars for one token, and -1 for a router whose price depends on the model that it picks. */
function priceOf({ pricing }: ListedModel): Price | undefined {
  const [input, output] = [Number(pricing?.prompt || NaN) * 1e6, Number(pricing?.completion || NaN) * 1e6];
  return [input, output].every((dollars) => Number.isFinite(dollars) && dollars >= 0) ? { input, output } : undefined;
}
