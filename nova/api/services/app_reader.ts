import type { AppResult } from "../../../agents/mod.ts";
import { defineService } from "../service.ts";

/** The read-only tools of the owner's connected apps. Each method throws a `UserError` for any other tool. */
export interface AppReader {
  assertReadOnly(tool: string, signal: AbortSignal): Promise<void>;
  read(tool: string, input: object, signal: AbortSignal): Promise<AppResult>;
}

export const APP_READER = defineService<AppReader>("appReader");

export function appText({ content = [] }: AppResult): string {
  return content.flatMap(({ text, resource }) => text ?? resource?.text ?? []).join("\n");
}

/** A result's structured content, or else its text, as JSON if it is that. */
export function appData(result: AppResult): unknown {
  try {
    return result.structuredContent ?? JSON.parse(appText(result));
  } catch {
    return appText(result);
  }
}
