import { defineCard, type PageCard } from "../../api/dashboard.ts";
import { Badge, Card, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { allCaps, describeSpent, percentOf, renewalOf, type SpendingContext, WARNING_PERCENT } from "./caps.ts";
import { serverName } from "./server_name.ts";

const MAX_ROWS = 9;

export function capsCard(context: SpendingContext): PageCard {
  const { clock, host } = context;
  return defineCard({
    page: "/usage",
    async load({ query: { server } }) {
      const all = allCaps(context).filter(({ guildId }) => !server || !guildId || guildId === server);
      const caps = await Promise.all(
        all.slice(0, MAX_ROWS).map(async (state) => ({
          ...state,
          name: state.guildId ? await serverName(context, state.guildId) : "Overall",
          renewsAt: renewalOf(state.span, clock.now(), host.timeZone),
        })),
      );
      return { caps, capsNotShown: all.length - caps.length };
    },
    view: ({ caps, capsNotShown }) => (
      <Card title="Caps" wide>
        <List
          items={caps}
          empty="Each server has caps, and none has cost anything this month."
          row={(state) => (
            <Row
              title={
                <>
                  <bdi>{state.name}</bdi>, {state.span} {state.spent >= state.cap
                    ? <Badge tone="bad">Paid work is paused</Badge>
                    : percentOf(state) >= WARNING_PERCENT && <Badge tone="warn">{percentOf(state)}%</Badge>}
                </>
              }
              detail={
                <>
                  {`${describeSpent(state)}. `}
                  {state.cap > 0 && (
                    <>
                      Renews <RelativeTime at={state.renewsAt} />.
                    </>
                  )}
                </>
              }
              more={<progress value={percentOf(state)} max={100} aria-label={`${state.name}, ${state.span}`} />}
            />
          )}
        />
        {capsNotShown > 0 && <small>Emptier caps that are not shown: {capsNotShown}.</small>}
      </Card>
    ),
  });
}
