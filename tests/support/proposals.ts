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
  nova.model.script = calling(...calls);
  nova.dm.post(nova.owner, words);
  await nova.discord.until(() => said(nova.dm).slice(before).some(({ content }) => content === "Done."));
  await nova.idle();
  return said(nova.dm).slice(before).find(({ content }) => content.includes("Approve this?"));
}

/** Presses a button that answers a proposal, and returns when its message shows the outcome. */
export async function decide({ discord, owner }, proposal, label = "Approve once") {
  const press = proposal.press(owner, label);
  await discord.until(() => proposal.buttons.length === 0, "the proposal's buttons to go");
  return press;
}
