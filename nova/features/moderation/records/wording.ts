import type { APIUser } from "discord-api-types/v10";
import { plainText } from "../../../api/plain_text.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";

/** With the moderator's name, a reason has to fit the audit log's 512 characters. */
export const MAX_REASON = 400;

/** A name that cannot become Markdown, a link or an invite. */
export function nameText(name: string): string {
  return plainText(name, 100).replace(/:(?=\/\/)|\.(?=\w+\/)|^[#-]/g, "\\$&");
}

export function reasonText(reason: string): string {
  return plainText(reason, MAX_REASON);
}

/** Discord shows a mention of someone who has left as a bare number, so the name goes with it. */
export function personText({ id, username }: APIUser): string {
  return `<@${id}> (${nameText(username)})`;
}

export function timeText(ms: number): string {
  return timestampTag(ms, "f");
}
