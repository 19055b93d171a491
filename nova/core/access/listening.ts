import { assertAllowed } from "../../../gateway/access.ts";
import { channelLabel, isText, isThread } from "../../../gateway/protocol/channel.ts";
import { neededToRead } from "../../../gateway/protocol/permissions.ts";
import { neededToSend } from "../../../gateway/send/send.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { UserError } from "../../../host/user_error.ts";
import { openChannel } from "../../../mcp/views/page.ts";
import { isPassing } from "../messaging/notices.ts";
import type { Nova } from "../environment.ts";
import { type Listening, scopeOf } from "./admission.ts";
import { type Parts, wake } from "../runtime/parts.ts";

/** For a listener that is running. What it was answering in a scope that ends is stopped. */
export async function changeScopes(parts: Parts, scopes: Scope[]): Promise<void> {
  const { listening, queue, recovery } = parts;
  const earlier = listening.scopes;
  await listenTo(parts, scopes, true);
  for (const scope of earlier.filter(({ place, guildId }) => guildId && !scopes.some((one) => one.place === place))) {
    recovery.missed.forget(scope);
  }
  for (const job of queue.jobs) {
    if (!scopeOf(job.request.channelId, job.request.guildId, listening)) queue.cancel(job, "stopped");
  }
  if (scopes.length > earlier.length) recovery.catchUp();
  wake(parts);
}

/** Unless `strict`, a channel that has gone since it was chosen does not stop the others. */
export async function listenTo({ nova, listening, recovery }: Parts, scopes: Scope[], strict: boolean): Promise<void> {
  const checked = await Promise.all(scopes.map(async (scope) => {
    const known = listening.scopes.find(({ place }) => place === scope.place);
    if (scope.place === "dms") listening.directChannelId = await nova.directChannelId();
    if (known || scope.place === "dms" || scope.place === "servers") return known ?? scope;
    return checkChannel(nova, scope, listening).catch((error) =>
      strict || isPassing(error) ? Promise.reject(error) : scope
    );
  }));
  for (const scope of checked) recovery.missed.remember(scope);
  listening.scopes = checked;
}

async function checkChannel({ bot }: Nova, scope: Scope, { names }: Listening): Promise<Scope> {
  const channel = await openChannel(bot, { channelId: scope.place, guildId: scope.guildId });
  if (!channel.guild_id || !(isText(channel) || isThread(channel))) {
    throw new UserError(
      `Nova listens in a server's text channels and threads, and ${channelLabel(channel)} is neither.`,
    );
  }
  await assertAllowed(
    bot,
    channel,
    [...new Set([...neededToRead(channel), ...neededToSend(channel, [])])],
    "listen in",
  );
  names.set(scope.place, {
    channelName: channel.name,
    serverName: (await bot.cached.server(channel.guild_id)).name,
  });
  return { ...scope, guildId: channel.guild_id };
}
