import { defaultScope, type Scope } from "../../../host/listener/scope.ts";
import { principalOf } from "../../api/actor.ts";
import type { ConversationInfo, ConversationSettings } from "../../api/conversations.ts";
import { requireMembership } from "./conversation.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** The settings that a conversation's next turn runs with. */
export function settingsOf(
  { settings, features, listening }: ChatDependencies,
  info: ConversationInfo,
  scope: Scope = listening.of(info) ?? defaultScope(info.channelId),
): ConversationSettings {
  const person = principalOf(info.actor);
  return person.kind === "owner"
    ? settings.of(scope, info.channelId)
    : settings.forMember(scope, info, person, requireMembership(features).modelFor(person));
}
