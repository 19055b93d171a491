import type { JSX } from "hono/jsx/jsx-runtime";
import type { MenuLink } from "../../api/dashboard.ts";
import { Field, Form } from "../../api/views/forms.tsx";
import { BarePage } from "./layout.tsx";

export function SignInPage(
  { next, hasPassword, hasDiscord, links }: {
    next: string;
    hasPassword: boolean;
    hasDiscord: boolean;
    links: MenuLink[];
  },
): JSX.Element {
  return (
    <BarePage title="Sign in to Nova">
      <Form action="/sign-in" id="by-link" then={next}>
        <input type="hidden" name="link" />
      </Form>
      {hasDiscord && <a class="button primary" href="/sign-in/discord">Sign in with Discord</a>}
      {links.map(({ path, label }) => <a class="button" href={path}>{label}</a>)}
      <p>
        If you are its owner, get a link with <code>/dashboard</code> in Discord, or <code>discord-nova dashboard</code>
        {" "}
        in a terminal.
      </p>
      {hasPassword && (
        <Form action="/sign-in" then={next} submit="Sign in">
          <Field name="password" label="Owner's password">
            <input type="password" name="password" autocomplete="current-password" required />
          </Field>
        </Form>
      )}
    </BarePage>
  );
}

export function CodePage({ code }: { code: string }): JSX.Element {
  return (
    <BarePage title="Confirm in Discord">
      <p>To sign this browser in, send this to Nova within ten minutes:</p>
      <pre id="sign-in-code">nova dashboard {code}</pre>
      <p>
        Or use <code>/dashboard</code> with that code. This page then opens by itself.
      </p>
    </BarePage>
  );
}
