import { calling, said } from "./nova.ts";

export const idOf = ({ content }) => /nova approve (\w+)/.exec(content)[1];

/** The texts that are quoted beneath a proposal's sentence. */
export const quotesIn = ({ content }) => [...content.matchAll(/```\w*\n([^]*?)\n```/g)].map(([, text]) => text);

/** What a proposal's Details button shows. */
export async function payloadOf(proposal, owner) {
  const reply = await proposal.press(owner, "Details").reply;
  return JSON.parse(quotesIn(reply)[0] ?? new TextDecoder().decode(reply.files[0].bytes));
}

/** Has the model make these calls, and gives the proposal that the owner is shown, if any. */
export async function proposalFor(nova, words, ...calls) {
  const before = said(nova.dm).length;
  let results = [];
  const script = calling(...calls);
  nova.model.script = (request) => {
    if (request.toolResults.length > 0) results = request.toolResults.slice(-calls.length);
    return script(request);
  };
  nova.dm.post(nova.owner, words);
  await nova.discord.until(() => said(nova.dm).slice(before).some(({ content }) => content === "Done."));
  await nova.idle();
  const find = () => said(nova.dm).slice(before).find(({ content }) => content.includes("Approve this?"));
  // A proposal follows the answer, so a real process may be idle before it is posted.
  const isProposed = results.some((result) => result.includes("until the owner approves it"));
  return isProposed ? await nova.discord.until(find, "the proposal") : find();
}

/** Presses a button that answers a proposal, and returns when its message shows the outcome. */
export async function decide({ discord, owner }, proposal, label = "Approve once") {
  const press = proposal.press(owner, label);
  await discord.until(() => proposal.buttons.length === 0, "the proposal's buttons to go");
  return press;
}
