import type { Child } from "hono/jsx";
import type { Person } from "./actor.ts";
import type { FeatureContext } from "./context.ts";

/** What a feature adds to the dashboard. Views are built from the components in `views/`. */
export interface DashboardContent {
  pages?: Page[];
  cards?: PageCard[];
  actions?: FormAction[];
  downloads?: Download[];
  publicPages?: PublicPage[];
  publicActions?: PublicAction[];
  /** This person's links in the main menu, to pages with `allows`. Anyone who has one may sign in with Discord. */
  menuFor?(userId: string): MenuLink[];
}

export interface MenuLink {
  path: `/${string}`;
  label: string;
}

/**
 * The `order` of a card, a menu entry or a group of settings that gives none. Lower comes first, and equals follow
 * the list of features. Narrow cards have a lower one than this and wide cards a higher, so the grid has no gaps.
 */
const DEFAULT_ORDER = 60;

export function inOrder<Item extends { order?: number }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => (a.order ?? DEFAULT_ORDER) - (b.order ?? DEFAULT_ORDER));
}

/** One HTTP request of someone who is signed in, and allowed on its route. */
export interface PageRequest {
  /** The context of the feature that the page, card or action belongs to. */
  context: FeatureContext;
  userId: string;
  params: Record<string, string | undefined>;
  query: Record<string, string | undefined>;
  /** In an action of a form with `edits`: what each field that was sent held when it was loaded. See `conflictsIn`. */
  loaded?: FormFields;
}

/** A request under `/servers/:guildId`, with the person's standing in that server. */
export interface ServerPageRequest extends PageRequest {
  person: Person;
  guildId: string;
}

/** A route with neither `level` nor `allows` is only for Nova's owner. */
export interface Route {
  path: `/${string}`;
  /** The level needed in the server that the path names. */
  level?: "moderator" | "admin";
  /** In place of a level: whether this signed-in person may use the route. It is asked of the owner too. */
  allows?(request: Pick<PageRequest, "userId" | "params">): boolean;
}

/** Part of a page: data, which is also served as JSON under `/api`, and the HTML that shows it. */
export interface PagePart<Data extends object = object, Request extends PageRequest = PageRequest> {
  load(request: Request): Promise<Data> | Data;
  view(data: Data, request: Request): Child;
}

/** A page shows its own view, if it has one, and then the cards that any feature has for it. */
export interface Page<Data extends object = object, Request extends PageRequest = PageRequest>
  extends Route, Partial<PagePart<Data, Request>> {
  title: string;
  /** A title from the page's data, in place of `title`. */
  titleOf?(data: Data): string;
  /** `poll` renews the page every few seconds. What is being typed stays. */
  fresh?: "poll";
  /** Its link: among a server's tabs if the page has a level, and otherwise in the owner's menu. */
  menu?: { label: string; order?: number };
}

interface CardPosition {
  /** The page's path, such as `/`, `/nova` or `/servers/:guildId`. The card is for all who may open that page. */
  page: `/${string}`;
  order?: number;
}

/** A card on any feature's page. The fields of its data join the page's JSON, so their names must be its own. */
export interface PageCard<Data extends object = object, Request extends PageRequest = PageRequest>
  extends CardPosition, PagePart<Data, Request> {}

/** A card of one sentence, which stands in for a feature's card while the feature is off. */
export interface PlaceholderCard extends CardPosition {
  title: string;
  text: string;
  /** Its fields of the page's JSON. */
  data?: object;
}

/** Labels for some of a feature's `serverKeys`. Groups with the same title share a card of the settings page. */
export interface SettingGroup {
  title: string;
  order?: number;
  /** By key, in the order that they are shown. */
  labels: Record<string, SettingLabel>;
}

export interface SettingLabel {
  label: string;
  hint?: string;
  /** By value, the words for each entry of a drop-down list. A boolean setting needs none. */
  choices?: Record<string, string>;
  /** Whether it is edited in a box of several lines. */
  isLong?: boolean;
}

export type FormFields = Record<string, string | undefined>;

/** What the browser is told after it has posted a form. */
export interface FormResult {
  ok: boolean;
  text: string;
  /** By the name of the field at fault. */
  errors?: Record<string, string>;
  /** With `ok: false`: the fields that were saved all the same. The browser keeps the others as unsaved edits. */
  saved?: string[];
  /** By field, what someone else has saved meanwhile. The browser shows both texts, and the person chooses. */
  conflict?: Record<string, FieldConflict>;
  /** With `ok: false`: it may have been done all the same. The browser shows `text` as neither success nor failure. */
  unknown?: boolean;
  /** New values for the form's `data-follows` inputs, such as a version: after a success, or a settled conflict. */
  data?: Record<string, unknown>;
  /** With `ok: true`: the path that the browser goes to, in place of the form's `then`. */
  location?: string;
}

export interface FieldConflict {
  /** The value in force, as the form would send it. A list of ticks is joined by ", ". */
  current: string;
}

/**
 * The fields of a form that someone else has changed since it was loaded, to something other than what it asks for.
 * `current` has the values in force, as the form shows them. A script that sends no `loaded` meets no conflict.
 */
export function conflictsIn(form: FormFields, loaded: FormFields = {}, current: FormFields): FormResult["conflict"] {
  const conflicts = Object.entries(current).flatMap(([name, value = ""]) => {
    const [before, wanted] = [loaded[name], form[name]];
    if (before === undefined || wanted === undefined) return [];
    return isSameValue(value, before) || isSameValue(value, wanted) ? [] : [[name, { current: value }] as const];
  });
  return conflicts.length > 0 ? Object.fromEntries(conflicts) : undefined;
}

/** A browser rewrites line ends and drops a first empty line, and it sends ticked IDs in the order of the page. */
function isSameValue(one: string, other: string): boolean {
  const normal = (text: string): string =>
    /^\d{15,}(, \d{15,})+$/.test(text) ? text.split(", ").sort().join(", ") : text.replace(/\r\n?/g, "\n").trim();
  return normal(one) === normal(other);
}

/** A POST under `/api`. */
export interface FormAction<Request extends PageRequest = PageRequest> extends Route {
  /** For a form with a `FileField`, in place of the usual limit. It applies only to those who may use the route. */
  maxBodyBytes?: number;
  run(form: FormFields, request: Request): Promise<FormResult> | FormResult;
}

/** A GET that the browser saves as a CSV file. */
export interface Download<Request extends PageRequest = PageRequest> extends Route {
  /** `name` may have only letters, digits, dots and hyphens. Make `text` with `csvOf`. */
  load(request: Request): Promise<{ name: string; text: string }>;
}

/** A page for anyone, signed in or not. It has no menu, no cards and no JSON. */
export interface PublicPage {
  path: `/${string}`;
  title: string;
  /** The words of its link on the sign-in page. */
  linkLabel?: string;
  view(request: Pick<PageRequest, "query">): Child;
}

/** A POST under `/api` from anyone. It has to limit its own rate, and to be safe to repeat. */
export interface PublicAction {
  path: `/${string}`;
  maxBodyBytes: number;
  /** `client` is the sender's network address, also behind a proxy on this machine. */
  run(form: FormFields, request: { client: string }): FormResult;
}

/** Thrown by a route, for what does not exist, is not this person's to see, or is asked too often. */
export class HttpError extends Error {
  constructor(readonly status: 401 | 403 | 404 | 429, message: string) {
    super(message);
  }
}

export const definePage = <Data extends object>(page: Page<Data>): Page<Data> => page;
export const defineCard = <Data extends object>(card: PageCard<Data>): PageCard<Data> => card;

export function defineServerPage<Data extends object>(
  page: Page<Data, ServerPageRequest> & Required<Pick<Route, "level">>,
): Page<Data, ServerPageRequest> {
  return page;
}

export function defineServerCard<Data extends object>(
  card: PageCard<Data, ServerPageRequest> & { page: `/servers/:guildId${string}` },
): PageCard<Data, ServerPageRequest> {
  return card;
}
