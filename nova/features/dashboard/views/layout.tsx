import type { Child, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Visit } from "../../../api/dashboard.ts";
import { Form } from "./forms.tsx";

const SERVER_TABS = {
  "": "Figures",
  "/members": "Members",
  "/channels": "Channels",
  "/log": "Mod log",
  "/knowledge": "Knowledge",
  "/settings": "Settings",
};

export async function html(page: JSX.Element): Promise<string> {
  return `<!doctype html>${await (await page).toString()}`;
}

function Document({ title, children }: PropsWithChildren<{ title: string }>): JSX.Element {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <link rel="icon" href="/icon.svg" />
        <link rel="stylesheet" href="/style.css" />
        <script type="module" src="/page.js" />
      </head>
      <body>
        {children}
        <p id="offline" role="alert" />
        <p id="toast" role="status" />
      </body>
    </html>
  );
}

/** For someone who may not be signed in. */
export function Bare({ title, children }: PropsWithChildren<{ title: string }>): JSX.Element {
  return (
    <Document title={title}>
      <main class="bare card">
        <h1>{title}</h1>
        {children}
      </main>
    </Document>
  );
}

interface LayoutProps {
  title: string;
  path: string;
  visit: Visit;
  servers: { id: string; name: string }[];
}

export function Layout(
  { title, path, visit: { nova, userId, params }, servers, children }: PropsWithChildren<LayoutProps>,
): JSX.Element {
  const server = servers.find(({ id }) => id === params.guildId);
  const link = (href: string, label: string, isHere: boolean): Child => (
    <a href={href} aria-current={isHere ? "page" : undefined}>{label}</a>
  );
  return (
    <Document title={[title, server?.name, "Nova"].filter(Boolean).join(" · ")}>
      <a class="skip" href="#main">Skip to the content</a>
      <header>
        <img src="/icon.svg" alt="Nova" width="22" height="22" />
        <nav aria-label="Main">
          {userId === nova.ownerId && [link("/", "Overview", path === "/"), link("/nova", "Nova", path === "/nova")]}
          {servers.map(({ id, name }) => link(`/servers/${id}`, name, id === server?.id))}
        </nav>
      </header>
      <main id="main">
        <h1>{server?.name ?? title}</h1>
        {server && (
          <nav aria-label="Server" class="tabs">
            {Object.entries(SERVER_TABS).map(([end, label]) => {
              const href = `/servers/${server.id}${end}`;
              return link(href, label, end ? path.startsWith(href) : path === href);
            })}
          </nav>
        )}
        <div class="cards">{children}</div>
      </main>
      <footer>
        <Form action="/sign-out" then="/sign-in" submit="Sign out" look="quiet" />
      </footer>
    </Document>
  );
}
