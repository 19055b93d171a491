import type { Child } from "hono/jsx";
import type { FeatureContext } from "../../api/context.ts";
import {
  type Download,
  type FormAction,
  inOrder,
  type MenuLink,
  type Page,
  type PageCard,
  type PagePart,
  type PageRequest,
  type PlaceholderCard,
  type PublicAction,
  type PublicPage,
  type ServerPageRequest,
} from "../../api/dashboard.ts";
import type { FeatureContent } from "../../api/listener.ts";
import { Card } from "../../api/views/cards.tsx";

/** A request that has been admitted, before it is handed to a feature. */
export type AdmittedRequest = Omit<PageRequest, "context"> | Omit<ServerPageRequest, "context">;

/** A page with the cards that every feature has for it. */
export interface ComposedPage extends Omit<Page, keyof PagePart | "titleOf"> {
  /** Loads all of its parts at once. `data` has the fields of them all. */
  load(request: AdmittedRequest): Promise<{ data: object; title: string; view(): Child }>;
}

/** The routes of all the features that are on. */
export interface Site {
  pages: ComposedPage[];
  actions: { action: FormAction; context: FeatureContext }[];
  downloads: { download: Download; context: FeatureContext }[];
  publicPages: PublicPage[];
  publicActions: PublicAction[];
  menuFor(userId: string): MenuLink[];
}

type OwnedPart = { part: Partial<PagePart>; context: FeatureContext };

export async function collectSite(dashboardContext: FeatureContext): Promise<Site> {
  const { listener } = dashboardContext;
  const contents: FeatureContent[] = [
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
    publicPages: contents.flatMap(({ publicPages = [] }) => publicPages),
    publicActions: contents.flatMap(({ publicActions = [] }) => publicActions),
    menuFor: (userId) => contents.flatMap((content) => content.menuFor?.(userId) ?? []),
  };
}

function compose({ path, level, allows, title, titleOf, menu, fresh }: Page, parts: OwnedPart[]): ComposedPage {
  return {
    path,
    level,
    allows,
    title,
    menu,
    fresh,
    async load(admitted) {
      const loaded = await Promise.all(parts.map(async ({ part, context }) => {
        const request = { ...admitted, context };
        return { part, request, data: await part.load?.(request) ?? {} };
      }));
      const data = Object.assign({}, ...loaded.map(({ data }) => data));
      return {
        data,
        title: titleOf?.(data) ?? title,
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
