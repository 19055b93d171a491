import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall, PlainMessage } from "../../../api/command.ts";
import { yesOrNo } from "../../../api/yes_or_no.ts";
import type { NotesContext } from "./context.ts";
import { lineIdOf } from "./editor.ts";
import type { Version } from "./versions.ts";

/** The ways to answer an offer of a note that a proposal has too: a button for no, and a plain "yes" or "no". */
export function offerCommands({ context, notebook, editor }: NotesContext): Command[] {
  const recognising = (answer: "yes" | "no") => ({ text, repliesTo, follows }: PlainMessage): string | undefined => {
    if (yesOrNo(text) !== answer) return undefined;
    const offers = notebook.versions.inState("offered");
    const isOnlyOne = offers.length === 1 && context.approvals.pending().length === 0;
    const lineId = repliesTo ?? (isOnlyOne ? follows : undefined);
    return offers.find(({ id }) => lineIdOf(id) === lineId)?.id.toString();
  };
  const requireOffer = async (call: CommandCall): Promise<Version> => {
    const id = Number(call.value);
    if (!call.about && !await context.approvals.isLastSaid(lineIdOf(id), call)) {
      throw new UserError("If you mean the note that I offered, say so in a reply to it, or press its button.");
    }
    const offer = notebook.versions.get(id);
    if (offer?.state !== "offered") throw new UserError("That offer is no longer waiting.");
    return offer;
  };
  return [
    {
      name: "accept-note",
      description: "Make a change of notes that was offered",
      surfaces: [],
      recognise: recognising("yes"),
      run: async (call) => ({
        text: editor.accept(await requireOffer(call)).edits.some(({ after }) => after) ? "Saved." : "Removed.",
      }),
    },
    {
      name: "decline-note",
      description: "Drop a change of notes that was offered",
      surfaces: [],
      usage: "nova memory history",
      hasLastingButtons: true,
      recognise: recognising("no"),
      async run(call) {
        editor.dropOffer(await requireOffer(call), "Declined");
        return { text: "Declined." };
      },
    },
  ];
}
