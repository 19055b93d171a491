import { ownTexts } from "../../../api/own_text.ts";
import { isLivePart } from "../../../api/prompt.ts";
import type { ToolContext } from "../../../api/tool.ts";

/** Quoted words may be anyone's. A mention is in the way of a pattern that looks at a sentence's start. */
const QUOTATION_OR_MENTION = /"[^"]*"|“[^”]*”|„[^“]*“|«[^»]*»|‘[^’]*’|`[^`]*`|<@[!&]?\d+>/g;

type Turn = Pick<ToolContext, "parts" | "isTyped"> & {
  request: Pick<ToolContext["request"], "actor">;
  exposure: Pick<ToolContext["exposure"], "hasReadOthers">;
};

/**
 * Whether a model's call may start a paid job without the person's confirmation. It may if the person has just written
 * to Nova, and either nobody else's text could have prompted the call, or their own words plainly ask for such a job.
 */
export function isPersonsOwnWish(turn: Turn, asksForIt: (ownText: string) => boolean = () => false): boolean {
  const { request: { actor }, parts, isTyped, exposure } = turn;
  if (actor.kind === "system" || !isTyped || parts.some(isLivePart)) return false;
  const own = ownTexts(parts).map((text) => text.replace(QUOTATION_OR_MENTION, " ").trim());
  return !exposure.hasReadOthers || own.some(asksForIt);
}
