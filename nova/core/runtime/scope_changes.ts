import type { Scope } from "../../../host/listener/scope.ts";
import type { Core } from "./assemble.ts";

/** Sets where Nova listens. Unless `isStrict`, a channel that has gone since it was chosen does not stop the others. */
export async function listenTo({ listening, intake }: Core, scopes: Scope[], isStrict: boolean): Promise<void> {
  const checked = await listening.check(scopes, isStrict);
  for (const scope of checked) intake.recovery.catchUp.heard.startScope(scope);
  listening.all = checked;
}

/** The same for a listener that is running. What it was answering in a scope that ends is stopped. */
export async function changeScopes(core: Core, scopes: Scope[]): Promise<void> {
  const { listening, turns, events, intake: { recovery } } = core;
  const earlier = listening.all;
  await listenTo(core, scopes, true);
  // A mode that comes back must not answer what was said while another was in force.
  const ended = earlier.filter(({ place, mode }) => listening.at(place)?.mode !== mode);
  for (const scope of ended) if (scope.guildId) recovery.catchUp.heard.forgetScope(scope);
  for (const turn of turns.chatTurns) {
    const wasListening = earlier.some(({ place }) => place === turn.scope.place);
    if (wasListening && !listening.of(turn.request.audience)) turn.cancel("stopped");
  }
  if (scopes.length > earlier.length) recovery.catchUpEverywhere();
  events.emit("scopesChange");
}
