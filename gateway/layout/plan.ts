import { Draft, type Plan } from "./draft.ts";
import type { Goal, ServerState } from "./layout.ts";
import { isAdministrator } from "./obstacles.ts";
import { AccessPlanner } from "./plan_access.ts";
import { ChannelPlanner } from "./plan_channels.ts";
import { RolePlanner } from "./plan_roles.ts";

/**
 * Works out the requests that turn a server into a layout. It is pure, and keeps no record of earlier runs: after any
 * of its steps, planning again gives the rest.
 */
export function planLayout(server: ServerState, goal: Goal): Plan {
  const draft = new Draft(server, goal);
  const roles = new RolePlanner(draft);
  roles.begin();
  new ChannelPlanner(draft, new AccessPlanner(draft, roles)).plan();
  roles.finish();
  return draft;
}

/** Discord leaves out of its list the channels that a bot cannot view, so only an administrator is sure to see all. */
export function seesAllChannels(server: ServerState): boolean {
  return isAdministrator(server);
}
