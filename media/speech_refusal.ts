import { sanitizeErrorText } from "../host/sanitize_error_text.ts";
import { UserError } from "../host/user_error.ts";

/** Says what a speech service answered in place of what was `wanted`, without its key. */
export async function describeRefusal(response: Response, apiKey: string | undefined, wanted: string): Promise<string> {
  return describeAnswer(response.status, await response.json().catch(() => undefined), apiKey, wanted);
}

/** The same, for a body that has been read. */
export function describeAnswer(status: number, body: unknown, apiKey: string | undefined, wanted: string): string {
  // OpenAI has `error.message`, Fish `message`, and servers built on FastAPI `detail`.
  const { error, message, detail } = Object(body);
  const words: string =
    [error?.message, error, message, detail, detail?.message, detail?.[0]?.msg, Object(body)[0]?.msg]
      .find((one) => typeof one === "string") ?? "";
  // A service's error may repeat the API key.
  const said = sanitizeErrorText(apiKey ? words.replaceAll(apiKey, "…") : words).replace(/\.$/, "");
  return `the speech service answered HTTP ${status}${said ? `: ${said}` : ` with no ${wanted}`}`;
}

/** A speech service has turned a request away, and so has charged nothing for it. */
export class SpeechTurnedAway extends UserError {
  override name = "SpeechTurnedAway";
}
