import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { ServerPageRequest } from "../dashboard.ts";
import { commandFor } from "./commands.ts";
import { Form, type FormProps } from "./forms.tsx";

type Props = Omit<FormProps, "action"> & { request: ServerPageRequest; name: string };

/** The form for one of a server's commands. There is none for someone who may not give it. */
export function CommandForm({ request, name, children, ...form }: PropsWithChildren<Props>): JSX.Element | null {
  const action = `/api/servers/${request.guildId}/commands/${encodeURIComponent(name)}`;
  return commandFor(request, name) ? <Form clears {...form} action={action}>{children}</Form> : null;
}

/** A `CommandForm` that is folded away under its title. */
export function FoldedCommandForm(
  { title, ...props }: PropsWithChildren<Props & { title: string }>,
): JSX.Element | null {
  return commandFor(props.request, props.name)
    ? (
      <details>
        <summary>{title}</summary>
        <CommandForm {...props} />
      </details>
    )
    : null;
}
