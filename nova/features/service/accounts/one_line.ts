import { UserError } from "../../../../host/user_error.ts";
import { visibleText } from "../../../api/visible_text.ts";

/** What staff typed into a field, on one line. `what` names the field in the error if the text is too long. */
export function oneLine(typed: string, what: string, maxLength: number): string {
  const line = visibleText(typed).replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (line.length > maxLength) throw new UserError(`${what} can have at most ${maxLength} characters.`);
  return line;
}
