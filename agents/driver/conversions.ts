import type { InputImage, TokenUsage } from "../api/turn.ts";

export function addUsage(sum: TokenUsage, more: TokenUsage): TokenUsage {
  const add = (key: keyof TokenUsage): number | undefined =>
    more[key] === undefined ? sum[key] : (sum[key] ?? 0) + more[key];
  return {
    inputTokens: add("inputTokens"),
    cachedInputTokens: add("cachedInputTokens"),
    outputTokens: add("outputTokens"),
  };
}

export function dataUrlOf({ mimeType, data }: InputImage): string {
  return `data:${mimeType};base64,${data}`;
}
