import { messageOf, UserError } from "../../../host/user_error.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { DASHBOARD_LINKS } from "../../api/services/dashboard_links.ts";
import type { DashboardPlan } from "./plan.ts";
import { PRESENCE_COMMAND, showPresence } from "./presence.ts";
import { BrowserSessions } from "./sessions.ts";
import { signInCommand } from "./sign_in_command.ts";

export function open(context: FeatureContext<DashboardPlan>): Feature {
  const { settings: plan, log } = context;
  const sessions = new BrowserSessions(context);
  let serving: Promise<unknown> | undefined;

  const confirmStarted = async (): Promise<void> => {
    await serving?.catch((cause) => {
      throw new UserError(
        `The dashboard cannot listen on ${plan.address}: ${messageOf(cause)}. Set dashboard.port to a free one.`,
        { cause },
      );
    });
  };
  context.services.provide(DASHBOARD_LINKS, {
    linkTo: (path) => confirmStarted().then(() => plan.origins[0] + path, () => undefined),
  });
  // A resumed session may have lost the presence, or missed one that was set meanwhile.
  context.on("connect", (shard) => showPresence(context, shard).catch(() => {}));
  return {
    commands: [signInCommand(sessions, confirmStarted), PRESENCE_COMMAND],
    terminalRequests: { dashboard: () => confirmStarted().then(() => sessions.newLink("terminal")) },
    pages: () => import("./content.ts").then(({ DASHBOARD_CONTENT }) => DASHBOARD_CONTENT),
    confirmStarted,
    start() {
      // The Gateway does not wait for the server, and Nova works without it: another bot's listener may have the port.
      serving = import("./server.tsx").then(({ serve }) => serve(context, sessions));
      serving.then(
        () => log.info("dashboard", { url: plan.origins[0] }),
        (error) => log.warn("dashboard not served", { why: messageOf(error) }),
      );
    },
  };
}
