import { join } from "node:path";
import { openAccounts } from "../../gateway/account.ts";
import type { Bot } from "../../gateway/bot.ts";
import type { Channel } from "../../gateway/channel.ts";
import { Discord } from "../../gateway/discord.ts";
import { keepFailure } from "../../gateway/errors.ts";
import { openDatabase } from "../../host/database.ts";
import type { Plan } from "../../host/listener/plan.ts";
import type { Log } from "../../host/log.ts";
import type { AskHelper } from "../../host/sandbox/compartment.ts";
import { UserError } from "../../host/user_error.ts";
import type { Agent } from "../agents/agent.ts";
import { CodexAgent } from "../agents/codex/codex.ts";
import { OpenAiAgent } from "../agents/openai.ts";
import { Outbox } from "../delivery/outbox.ts";
import { MIGRATIONS } from "../migrations.ts";
import type { Nova } from "../nova.ts";
import { Inbox } from "./inbox.ts";
import { Statistics } from "./statistics.ts";

export function makeAgent({ agent, folder }: Plan, log: Log): Agent {
  return agent.backend === "codex" ? new CodexAgent(agent, folder, log) : new OpenAiAgent(agent);
}

/** Learns who the bot and its owner are, and opens what a listener needs. */
export async function assemble(
  plan: Plan,
  agent: Agent,
  askHelper: AskHelper,
  log: Log,
  signal: AbortSignal,
): Promise<Nova> {
  const { configuration, accountId, folder } = plan;
  const [accounts, apart] = [openAccounts(configuration, log), openAccounts(configuration, log)];
  const [bot, decorator] = [accounts, apart].flatMap((some) => new Discord(some, signal).bots(accountId));
  if (!bot || !decorator) throw new UserError("No bot has that accountId.");
  const [self, ownerId] = await Promise.all([bot.self(), configuration.settings.ownerId ?? findOwner(bot)]);

  const owner = await bot.user(ownerId).catch((error) => {
    throw keepFailure(error).kind === "not_found"
      ? new UserError("ownerId in nova.json is no Discord user's ID.")
      : error;
  });

  let directChannelId: string | undefined;
  const database = openDatabase(join(folder, "nova.sqlite"), MIGRATIONS);
  return {
    plan,
    log,
    askHelper,
    accounts,
    bot,
    decorator,
    self,
    ownerId,
    ownerName: owner.username,
    async directChannelId() {
      const action = `open a DM with the owner, ${ownerId}`;
      return directChannelId ??= (await bot.write<Channel>({
        method: "POST",
        route: "/users/@me/channels",
        body: { recipient_id: ownerId },
        action,
      })).id;
    },
    agent,
    inbox: new Inbox(database),
    outbox: new Outbox(database),
    statistics: new Statistics(),
  };
}

/** A team's application has a made-up user as its `owner`. */
async function findOwner(bot: Bot): Promise<string> {
  const { team, owner } = await bot.application();
  const id = team?.owner_user_id ?? owner?.id;
  if (!id) throw new UserError("Discord does not say who owns this bot. Set ownerId in nova.json.");
  return id;
}
