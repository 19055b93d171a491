import { definePage } from "../../api/dashboard.ts";
import { Card } from "../../api/views/cards.tsx";
import { Field, Form } from "../../api/views/forms.tsx";
import { capitalised } from "../../api/wording.ts";

/** The character has a wide card, which comes last so that the grid has no gaps. */
const isLong = ({ key }: { key: string }): boolean => key === "character";

/** What `nova settings` shows, with a form for each that runs `nova set`. */
export const settingsPage = definePage({
  path: "/settings",
  title: "Your settings",
  menu: { label: "Your settings", order: 80 },
  fresh: "poll",
  load: ({ context }) => ({ settings: context.listener.preferences() }),
  view: ({ settings }) => (
    <>
      {settings.toSorted((one, other) => Number(isLong(one)) - Number(isLong(other))).map((
        { key, name, value, source, isSet, example },
      ) => (
        <Card title={capitalised(name)} wide={isLong({ key })}>
          <Form action="/api/commands/set" hidden={{ setting: name }} submit="Save" about={name} edits>
            <Field name="value" label={`Now: ${source}`} hint={`For example: ${example}`}>
              {isLong({ key })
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
              confirm={isLong({ key }) ? "Erase your character?" : undefined}
            />
          )}
        </Card>
      ))}
    </>
  ),
});
