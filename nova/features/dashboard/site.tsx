import type { Child } from "hono/jsx";
import type { FeatureContext } from "../../api/context.ts";
import {
  type Download,
  type FormAction,
  inOrder,
  type Page,
  type PageCard,
  type PagePart,
  type PageRequest,
  type PlaceholderCard,
  type ServerPageRequest,
} from "../../api/dashboard.ts";
import { Card } from "../../api/views/cards.tsx";

/** A request that has been admitted, before it is handed to a feature. */
export type AdmittedRequest = Omit<PageRequest, "context"> | Omit<ServerPageRequest, "context">;

/** A page with the cards that every feature has for it. */
export interface ComposedPage extends Omit<Page, keyof PagePart> {
  /** Loads all of its parts at once. `data` has the fields of them all. */
  load(request: AdmittedRequest): Promise<{ data: object; view(): Child }>;
}

/** The routes of all the features that are on. */
export interface Site {
  pages: ComposedPage[];
  actions: { action: FormAction; context: FeatureContext }[];
  downloads: { download: Download; context: FeatureContext }[];
}

type OwnedPart = { part: Partial<PagePart>; context: FeatureContext };

export async function collectSite(dashboardContext: FeatureContext): Promise<Site> {
  const { listener } = dashboardContext;
  const contents = [
    ...await listener.pages(),
    { context: dashboardContext, cards: listener.placeholderCards().map(asCard) },
  ];
  const cards = inOrder(
    contents.flatMap(({ cards = [], context }) => cards.map((part) => ({ part, context, order: part.order }))),
  );
  return {
    pages: contents.flatMap(({ pages = [], context }) =>
      pages.map((page) =>
        compose(page, [{ part: page, context }, ...cards.filter(({ part }) => part.page === page.path)])
      )
    ),
    actions: contents.flatMap(({ actions = [], context }) => actions.map((action) => ({ action, context }))),
    downloads: contents.flatMap(({ downloads = [], context }) => downloads.map((download) => ({ download, context }))),
  };
}

function compose({ path, level, title, menu, fresh }: Page, parts: OwnedPart[]): ComposedPage {
  return {
    path,
    level,
    title,
    menu,
    fresh,
    async load(admitted) {
      const loaded = await Promise.all(parts.map(async ({ part, context }) => {
        const request = { ...admitted, context };
        return { part, request, data: await part.load?.(request) ?? {} };
      }));
      return {
        data: Object.assign({}, ...loaded.map(({ data }) => data)),
        view: () => loaded.map(({ part, request, data }) => part.view?.(data, request)),
      };
    },
  };
}

function asCard({ page, order, title, text, data = {} }: PlaceholderCard): PageCard {
  return {
    page,
    order,
    load: () => data,
    view: () => (
      <Card title={title}>
        <p class="empty">{text}</p>
      </Card>
    ),
  };
}
