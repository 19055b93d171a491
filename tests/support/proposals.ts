import { calling, said } from "./nova.ts";

export const idOf = ({ content }) => /nova approve (\w+)/.exec(content)[1];
export const shownIn = ({ content }) => JSON.parse(/```json\n([^]*)\n```/.exec(content)[1]);

/** Has the model make these calls, and gives the proposal that the owner is shown, if any. */
export async function proposalFor(nova, words, ...calls) {
  const before = said(nova.dm).length;
  nova.model.script = calling(...calls);
  nova.dm.post(nova.owner, words);
  await nova.discord.until(() => said(nova.dm).slice(before).some(({ content }) => content === "Done."));
  await nova.idle();
  return said(nova.dm).slice(before).find(({ content }) => content.includes("Approve this?"));
}
