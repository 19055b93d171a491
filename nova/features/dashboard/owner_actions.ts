import { scopeSchema } from "../../../host/listener/scope.ts";
import { validate } from "../../../host/validate.ts";
import { resolverOf } from "../../api/place_options.ts";
import { commandsOf } from "../../core/commands/registry.ts";
import { asOwnersText } from "./places.ts";
import { type Action, give, Refusal } from "../../api/dashboard.ts";

/** For the answer to leave before the listener does. */
const PARTING_MS = 100;

export const OWNER_ACTIONS: Action[] = [
  {
    path: "/commands/:name",
    async run({ channelId: named, value = "", ...fields }, visit) {
      const { nova, params } = visit;
      // A session must not be able to renew itself.
      const command = commandsOf(nova).find(({ name }) => name === params.name && name !== "dashboard");
      if (!command) throw new Refusal(404, "There is no such command.");
      const channelId = named || await nova.directChannelId();
      const { guild_id: guildId } = await nova.bot.cached.channel(channelId);
      const { text, failed, data } = await give(command, { channelId, guildId, value, fields }, visit);
      return { ok: !failed, text: await asOwnersText(nova, text), data };
    },
  },
  {
    path: "/scopes/start",
    async run({ place = "", mode }, { nova, listening }) {
      const { channelId } = place === "dms" || place === "servers"
        ? { channelId: place }
        : await resolverOf(nova).channel(place);
      // The pace that this listener was started with goes for the new scope too.
      const { batchWindowMs, cooldownMs, maxRepliesPerMinute } = listening.scopes[0] ?? {};
      const scope = { batchWindowMs, cooldownMs, maxRepliesPerMinute, place: channelId, mode: mode || undefined };
      await nova.processes.startScope(validate(scopeSchema, scope, "That scope"));
      return { ok: true, text: "Listening." };
    },
  },
  {
    path: "/scopes/stop",
    async run({ place = "" }, { nova: { processes, clock }, listening: { scopes } }) {
      const isLast = scopes.every((scope) => scope.place === place);
      if (isLast) clock.after(PARTING_MS, () => processes.stopScope(place).catch(() => {}));
      else await processes.stopScope(place);
      return { ok: true, text: isLast ? "Nova is stopping." : "Stopped." };
    },
  },
  {
    path: "/restart",
    run(_form, { nova }) {
      nova.clock.after(PARTING_MS, () => nova.processes.restart().catch(() => {}));
      return Promise.resolve({ ok: true, text: "Restarting." });
    },
  },
];
