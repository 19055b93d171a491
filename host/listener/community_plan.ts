import { UserError } from "../user_error.ts";
import { type Machine, readKey } from "./programs.ts";

const SHORTEST_KEY = 12;

/** By server, the key that elevates a member. It also checks the workspaces that are opened to members. */
export function planElevation(machine: Machine): Record<string, string> {
  const { community = {}, coding } = machine.configuration.settings;
  return Object.fromEntries(
    Object.entries(community).flatMap(([guildId, { workspaces, keyEnv }]) => {
      const setting = `community.${guildId}`;
      for (const id of workspaces) {
        const policy = coding?.workspaces.find((one) => one.id === id)?.approvalPolicy;
        if (policy === "untrusted") continue;
        const why = policy
          ? 'whose approvalPolicy has to be "untrusted" for that'
          : "which is not under coding.workspaces";
        throw new UserError(`${setting}.workspaces opens ${id} to members, ${why}.`);
      }
      const key = readKey(`${setting}.keyEnv`, keyEnv, machine);
      if (key && key.length < SHORTEST_KEY) {
        throw new UserError(`${setting}.keyEnv names a key that must have at least ${SHORTEST_KEY} characters.`);
      }
      return key ? [[guildId, key]] : [];
    }),
  );
}
