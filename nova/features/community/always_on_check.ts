import type { SettingCheck } from "../../api/setting_checks.ts";
import { listSome } from "../../api/wording.ts";
import type { CommunityContext } from "./context.ts";
import type { ChatServerSettings } from "./manifest.ts";

const MAX_NAMED = 3;

/** A server's settings never widen where Nova listens, so an always-on channel outside that would stay silent. */
export function alwaysOnCheck({ scopes, servers }: CommunityContext): SettingCheck<ChatServerSettings> {
  return {
    keys: ["alwaysOnChannels"],
    problem({ guildId, settings, isInForce }) {
      // A channel that the list already has does not keep another from being added or removed.
      const held = isInForce ? [] : servers.settingsOf(guildId)?.alwaysOnChannels ?? [];
      const silent = settings.alwaysOnChannels.filter((id) =>
        !held.includes(id) && !scopes.of({ guildId, channelId: id })
      );
      // There is no scope while the listener starts or stops.
      if (silent.length === 0 || scopes.all.length === 0) return undefined;
      return `Nova does not listen in ${listSome(silent.map((id) => `<#${id}>`), MAX_NAMED)}. ` +
        "Its owner can change that with `discord-nova listen --servers`.";
    },
  };
}
