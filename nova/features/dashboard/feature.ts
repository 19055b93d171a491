import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import { messageOf, UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { PRESENCE, showPresence } from "./presence.ts";
import { Sessions } from "./sessions.ts";

const OFF = 'The dashboard is off. Put "dashboard": {} in nova.json, and start Nova again.';

/** The web page. Its server is loaded only if it is on. */
export function dashboardFeature(parts: Parts): Feature {
  const { plan: { dashboard: plan }, database, log, ownerId } = parts.nova;
  const sessions = plan && new Sessions(database, plan);
  let serving: Promise<Deno.HttpServer> | undefined;

  const newLink = async (): Promise<string> => {
    if (!sessions) throw new UserError(OFF);
    await serving?.catch((cause) => {
      throw new UserError(
        `The dashboard cannot listen on ${plan.address}: ${messageOf(cause)}. Set dashboard.port to a free one.`,
        { cause },
      );
    });
    return sessions.newLink();
  };
  const command: Command = {
    name: "dashboard",
    description: "Get a link that signs you in to the dashboard, once",
    ways: ["text", "own"],
    argument: { name: "action", looksLike: /^sign[ -]?out$/i },
    options: [{ name: "action", description: "Sign all your browsers out instead", choices: ["sign-out"] }],
    anywhere: true,
    off: plan ? undefined : OFF,
    async run({ isPublic, value, fields }) {
      if (value || fields.action) {
        sessions?.closeAllOf(ownerId);
        return { text: "All your browsers are signed out." };
      }
      if (isPublic) throw new UserError("Ask for that in your DM, or with `/dashboard`, which only you see.");
      return { text: `<${await newLink()}>\nIt works once, within ten minutes.` };
    },
  };
  if (!plan || !sessions) return { commands: [command], services: { dashboard: newLink } };

  return {
    commands: [command, PRESENCE],
    services: { dashboard: newLink },
    start() {
      serving = import("./server.tsx").then(({ serve }) => serve(parts, plan, sessions));
      // Another bot's listener may have the port, and Nova works without it.
      serving.then(
        () => log.info("dashboard", { url: plan.origins[0] }),
        (error) => log.warn("dashboard not served", { why: messageOf(error) }),
      );
    },
    onEvent: ({ t: name }) => name === Dispatch.Ready && showPresence(parts).catch(() => {}),
  };
}
