import type { Button } from "../delivery/buttons.ts";
import type { Letter } from "../delivery/courier.ts";
import { visibleText } from "../conversation/visible_text.ts";

/** With the summary, it still fits in one message. */
const MAX_INLINE_LENGTH = 1200;

/** Something that a model wants done. */
export interface Draft {
  /** Names the deed that carries it out. */
  kind: string;
  /** All that the deed is given. */
  payload: object;
  /** One line of the host's own words. */
  summary: string;
  /** The request that it came from. */
  requestId: string;
}

export interface Proposal extends Draft {
  id: string;
  state: "pending" | "running" | "done" | "failed" | "uncertain" | "declined" | "expired";
  /** The letter that shows it. Undefined if the owner's own words were approval enough. */
  letterId?: string;
  outcome?: string;
  createdAt: number;
}

export function approvalButtons({ id }: Proposal): Button[] {
  return [{ label: "Approve once", command: "approve", value: id }, {
    label: "Decline",
    command: "decline",
    value: id,
  }];
}

export function letterFor(proposal: Proposal): Letter {
  const json = exactJson(proposal.payload);
  const heading = `**Approve this?** ${proposal.summary}`;
  const footer = `-# Or type \`nova approve ${proposal.id}\` or \`nova decline ${proposal.id}\`.`;
  const buttons = approvalButtons(proposal);
  return json.length > MAX_INLINE_LENGTH
    ? { text: `${heading}\nAll of it is in the file.\n${footer}`, buttons, file: { name: "proposal.json", text: json } }
    : { text: `${heading}\n\`\`\`json\n${json}\n\`\`\`\n${footer}`, buttons };
}

/** Nothing in it can end its code block, or be there without being seen. */
function exactJson(payload: object): string {
  const escape = (text: string): string =>
    text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return JSON.stringify(payload, null, 1).replace(
    /`|\P{ASCII}+/gu,
    (run) => run === "`" || visibleText(run) !== run ? escape(run) : run,
  );
}
