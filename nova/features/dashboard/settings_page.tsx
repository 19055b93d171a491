import { definePage } from "../../api/dashboard.ts";
import { Card } from "../../api/views/cards.tsx";
import { Field, Form } from "../../api/views/forms.tsx";

/** What `nova settings` shows, with a form for each that runs `nova set`. */
export const settingsPage = definePage({
  path: "/settings",
  title: "Settings",
  menu: { label: "Settings", order: 80 },
  load: ({ context }) => ({ settings: context.listener.preferences() }),
  view: ({ settings }) => (
    <>
      {settings.map(({ key, name, value, source, isSet, example }) => (
        <Card title={name.replace(/^./, (first) => first.toUpperCase())} wide={key === "character"}>
          <Form action="/api/commands/set" hidden={{ setting: name }} submit="Save" about={name} then="/settings">
            <Field name="value" label={`Now: ${source}`} hint={`For example: ${example}`}>
              {key === "character"
                ? <textarea name="value" rows={8} required>{value}</textarea>
                : <input name="value" value={value} required />}
            </Field>
          </Form>
          {isSet && (
            <Form
              action="/api/commands/set"
              hidden={{ setting: name, value: "default" }}
              submit="Back to the default"
              about={name}
              confirm={key === "character" ? "Erase your character?" : undefined}
              then="/settings"
            />
          )}
        </Card>
      ))}
    </>
  ),
});
