import type { Child, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { inOrder, type MenuLink, type Page } from "../../api/dashboard.ts";
import { Form } from "../../api/views/forms.tsx";
import { SCRIPT_PATHS } from "./assets.ts";

export async function html(page: JSX.Element): Promise<string> {
  return `<!doctype html>${await (await page).toString()}`;
}

function Document({ title, userId, children }: PropsWithChildren<{ title: string; userId?: string }>): JSX.Element {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <link rel="icon" href="/icon.svg" />
        <link rel="stylesheet" href="/style.css" />
        {SCRIPT_PATHS.map((path) => <link rel="modulepreload" href={path} />)}
        <script type="module" src="/page.js" />
      </head>
      <body data-user={userId}>
        {children}
        <p id="offline" role="alert" />
        <div id="replies" role="status" aria-atomic="false" />
      </body>
    </html>
  );
}

/** A page with no menu, for someone who may not be signed in. */
export function BarePage(
  { title, roomy, children }: PropsWithChildren<{ title: string; roomy?: boolean }>,
): JSX.Element {
  return (
    <Document title={title}>
      <main class={roomy ? "bare roomy card" : "bare card"}>
        <img src="/icon.svg" alt="" width="36" height="36" />
        <h1>{title}</h1>
        {children}
      </main>
    </Document>
  );
}

interface LayoutProps {
  title: string;
  path: string;
  fresh?: Page["fresh"];
  /** Every page, for the menus. */
  pages: Pick<Page, "path" | "level" | "menu">[];
  /** What features put in this person's menu. */
  links: MenuLink[];
  userId: string;
  isOwner: boolean;
  /** The server that this page is about, if any. */
  guildId?: string;
  /** The servers whose pages the signed-in person may open. */
  servers: { id: string; name: string }[];
}

export function Layout(
  { title, path, fresh, pages, links, userId, isOwner, guildId, servers, children }: PropsWithChildren<LayoutProps>,
): JSX.Element {
  const server = servers.find(({ id }) => id === guildId);
  const entries = inOrder(pages.flatMap(({ path: route, level, menu }) => menu ? [{ ...menu, route, level }] : []));
  const link = (href: string, label: string, isHere: boolean): Child => (
    <a href={href} aria-current={isHere ? "page" : undefined}>{label}</a>
  );
  return (
    <Document title={[title, server?.name, "Nova"].filter(Boolean).join(" · ")} userId={userId}>
      <a class="skip" href="#main">Skip to the content</a>
      <header>
        <img src="/icon.svg" alt="Nova" width="24" height="24" />
        <nav id="menu" aria-label="Main">
          {isOwner &&
            entries.filter(({ level }) => !level).map(({ route, label }) => link(route, label, path === route))}
          {links.map(({ path: href, label }) => link(href, label, `${path}/`.startsWith(`${href}/`)))}
          {servers.map(({ id, name }) => link(`/servers/${id}`, name, id === server?.id))}
        </nav>
      </header>
      <main id="main">
        <h1>{server?.name ?? title}</h1>
        {server && (
          <nav aria-label="Server" class="tabs">
            {entries.filter(({ level }) => level).map(({ route, label }) => {
              const href = route.replace(":guildId", server.id);
              // A tab is also current on the pages beneath it, except the first, which all are beneath.
              return link(href, label, route.endsWith(":guildId") ? path === href : path.startsWith(href));
            })}
          </nav>
        )}
        <div id="cards" class="cards" data-poll={fresh && ""}>{children}</div>
      </main>
      <footer>
        <Form action="/sign-out" then="/sign-in" submit="Sign out" look="quiet" />
      </footer>
    </Document>
  );
}
