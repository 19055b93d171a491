import { type DashboardContent, defineCard } from "../../../nova/api/dashboard.ts";
import type { Records } from "../../../nova/api/store.ts";
import { Card, List, Row } from "../../../nova/api/views/cards.tsx";
import type { Brew } from "./feature.ts";

export function dashboardOf(brews: Records<Brew>): DashboardContent {
  const card = defineCard({
    page: "/nova",
    load: () => ({ brews: brews.all() }),
    view: ({ brews }) => (
      <Card title="Tea">
        <List items={brews} empty="No tea has been brewed." row={({ kind }) => <Row title={kind} />} />
      </Card>
    ),
  });
  return { cards: [card] };
}
