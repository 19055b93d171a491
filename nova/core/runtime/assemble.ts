import { openAccounts } from "../../../gateway/account.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { Discord } from "../../../gateway/discord.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { redactorFor } from "../../../host/redact.ts";
import { UserError } from "../../../host/user_error.ts";
import { Community } from "../../features/community/community.ts";
import { SettingsStore } from "../store/conversation_settings.ts";
import { Sources } from "../access/sources.ts";
import { UsageLimits } from "../store/usage_limits.ts";
import { Buttons } from "../messaging/buttons.ts";
import { Outbox } from "../messaging/outbox.ts";
import type { Feature } from "../../api/feature.ts";
import type { Nova } from "../environment.ts";
import { Inbox } from "../store/inbox.ts";
import { activateOwner } from "../store/owner_change.ts";
import { Unanswered } from "../store/rules.ts";
import { Statistics } from "../store/statistics.ts";

/** Learns who the bot and its owner are, and opens what a listener needs. */
export async function assemble(
  given: Pick<Nova, "plan" | "state" | "agents" | "askHelper" | "processes" | "log" | "clock">,
  signal: AbortSignal,
): Promise<Nova> {
  const { plan, log, state: { database } } = given;
  const { configuration, accountId } = plan;
  const accounts = openAccounts(configuration, log);
  const [bot] = new Discord(accounts, signal).bots(accountId);
  if (!bot) throw new UserError("No bot has that accountId.");
  const [self, ownerId] = await Promise.all([bot.self(), configuration.settings.ownerId ?? findOwner(bot)]);

  const owner = await bot.user(ownerId).catch((error) => {
    throw asDiscordError(error).kind === "not_found"
      ? new UserError("ownerId in nova.json is no Discord user's ID.")
      : error;
  });

  const firstOwnerId = activateOwner(database, ownerId);
  let directChannelId: string | undefined;
  const unanswered = new Unanswered();
  const features: Feature[] = [];
  return {
    ...given,
    redact: redactorFor(configuration.credentials),
    accounts,
    bot,
    self,
    ownerId,
    ownerSuffix: ownerId === firstOwnerId ? "" : `-${ownerId}`,
    ownerName: owner.username,
    async directChannelId() {
      return directChannelId ??= (await bot.openDirectChannel(ownerId, `open a DM with the owner, ${ownerId}`)).id;
    },
    database,
    features,
    community: new Community(database, plan, ownerId),
    sources: new Sources(database),
    limits: new UsageLimits(database, plan),
    settings: new SettingsStore(database, plan),
    buttons: new Buttons(database),
    unanswered,
    inbox: new Inbox(database, unanswered, (id, error) => features.forEach((feature) => feature.onFinish?.(id, error))),
    outbox: new Outbox(database, given.clock),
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
