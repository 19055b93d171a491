import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { ServerVisit } from "../../../api/dashboard.ts";
import { commandFor } from "../surroundings.ts";
import { Form, type FormProps } from "./forms.tsx";

type Props = Omit<FormProps, "action"> & { visit: ServerVisit; name: string };

/** The form for one of a server's commands. There is none for someone who may not give it. */
export function CommandForm({ visit, name, children, ...form }: PropsWithChildren<Props>): JSX.Element | null {
  const action = `/api/servers/${visit.guildId}/commands/${encodeURIComponent(name)}`;
  return commandFor(visit, name) ? <Form clears {...form} action={action}>{children}</Form> : null;
}

/** The same, folded away until it is wanted. */
export function FoldedCommand({ title, ...props }: PropsWithChildren<Props & { title: string }>): JSX.Element | null {
  return commandFor(props.visit, props.name)
    ? (
      <details>
        <summary>{title}</summary>
        <CommandForm {...props} />
      </details>
    )
    : null;
}
