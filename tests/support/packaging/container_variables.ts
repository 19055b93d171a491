/** What someone would set on a container for this stage's bot and model. No file of settings goes with it. */
export function containerVariables({ discord, bot, model, alice }, json = {}) {
  return {
    DISCORD_TOKEN: bot.token,
    DISCORD_API_BASE_URL: discord.apiUrl,
    NOVA_OWNER_ID: alice.id,
    NOVA_BASE_URL: model.url,
    NOVA_MODEL: "scripted",
    // Nothing listens at this address, so Nova cannot leave this machine.
    NOVA_JSON: JSON.stringify({ github: { apiUrl: "http://127.0.0.1:1" }, ...json }),
  };
}

/** Has Alice, whom those variables make the owner, send a DM, and gives the answer. */
export async function askAsAlice({ discord, bot, alice }, text) {
  const dm = discord.addDirectChannel(bot, alice);
  dm.post(alice, text);
  const answer = () => dm.messages.find(({ author, content }) => author.bot && content.includes(text));
  return (await discord.until(answer, `an answer to "${text}"`)).content;
}
