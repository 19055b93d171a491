import type { CommandCall, Reply } from "../../api/command.ts";
import type { Feature } from "../../api/feature.ts";
import { allCaps, capsOf, capsOver, type CapState, describeSpent, type SpendingContext } from "./caps.ts";
import { refusalBy } from "./gate.ts";
import { warnOf, warnOfNoPrice } from "./warnings.ts";

export function open(context: SpendingContext): Feature {
  const { meter, clock, host, log, signal } = context;

  // A warning follows from the totals, so one that a crash cuts off is found again at the next start.
  const warn = (caps: CapState[]): void => {
    warnOf(context, caps).catch(() => signal.aborted || log.warn("the owner was not warned of a spending cap"));
  };

  meter.addGate(({ guildId, estimate }) =>
    refusalBy(capsOver(context, guildId), estimate, { now: clock.now(), timeZone: host.timeZone })
  );
  meter.onSettle((call) => {
    const caps = call.isOwnKey ? [] : capsOver(context, call.guildId);
    if (call.cost > 0) warn(caps);
    else if (caps.length > 0 && call.source === "unknown" && call.outcome === "done") warnOfNoPrice(context, call);
  });

  const summary = ({ isPublic }: CommandCall): Pick<Reply, "text"> => {
    if (isPublic) return { text: "" };
    const stopped = allCaps(context).filter(({ guildId, spent, cap }) => guildId && spent >= cap);
    const servers = new Set(stopped.map(({ guildId }) => guildId)).size;
    return {
      text: [
        ...capsOf(context).map((state) =>
          `Spent ${describeSpent(state)}${state.spent >= state.cap ? ", so paid work is paused" : ""}.`
        ),
        ...servers > 0
          ? [`Paid work is paused in ${servers === 1 ? "1 server, at its" : `${servers} servers, at their`} own cap.`]
          : [],
      ].join("\n"),
    };
  };

  return {
    addsToReply: { status: summary, usage: summary },
    pages: async () => ({ cards: [(await import("./card.tsx")).capsCard(context)] }),
    start: () => warn(allCaps(context)),
  };
}
