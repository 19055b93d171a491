import type { JSX } from "hono/jsx/jsx-runtime";
import { isText } from "../../../../gateway/protocol/channel.ts";
import type { ServerSettings } from "../../../../host/community_settings.ts";
import { sigilOf, whyFixed } from "../../community/settings_commands.ts";
import { defineServerPage, Refusal } from "../../../api/dashboard.ts";
import { commandFor, surroundingsOf, usernames } from "../surroundings.ts";
import { type Choice, choicesOf, Field, Form, Select, Ticks } from "../views/forms.tsx";
import { Card } from "../views/parts.tsx";
import { asText } from "../words.ts";
import { type Label, SETTING_GROUPS } from "./setting_labels.ts";

type Key = keyof ServerSettings;

export const settings = defineServerPage({
  path: "/servers/:guildId/settings",
  level: "moderator",
  title: "Settings",
  async load(visit) {
    const settings = visit.nova.community.of(visit.guildId);
    if (!settings) throw new Refusal(404, "There is no such server.");
    const [{ channels, roles }, people] = await Promise.all([
      surroundingsOf(visit),
      usernames(visit, [...settings.bots, ...settings.memberUsers]),
    ]);
    const choices: Record<string, Choice[]> = {
      "#": channels.filter(isText).map(({ id, name }) => ({ id, name: `#${name}` })),
      "@&": [
        ...roles.filter(({ tags }) => !tags?.bot_id),
        ...settings.memberRoles.includes(visit.guildId) ? [{ id: visit.guildId, name: "@everyone" }] : [],
      ].map(({ id, name }) => ({ id, name })),
      "@": [...people].map(([id, name]) => ({ id, name: `@${name}` })),
    };
    // Only the owner has the file.
    return {
      settings,
      choices,
      overridden: visit.person.isOwner ? Object.keys(visit.nova.community.changesOf(visit.guildId)) : [],
    };
  },
  view({ settings, choices, overridden }, visit) {
    const mayChange = commandFor(visit, "community set") !== undefined;
    return (
      <>
        {!mayChange && <p class="wide empty">Only this server's admins can change these.</p>}
        {Object.entries(SETTING_GROUPS).map(([title, labels]) => (
          <Card title={title}>
            <Form
              action={`/api/servers/${visit.guildId}/settings`}
              edits
              submit={mayChange ? "Save" : undefined}
              about={title}
            >
              {(Object.entries(labels) as [Key, Label][]).map(([key, label]) => {
                const why = mayChange && whyFixed(key, visit.person, visit.nova);
                const origin = overridden.includes(key) && "This comes before nova.json, until /community reset.";
                return (
                  <fieldset disabled={!mayChange || Boolean(why)}>
                    <Control
                      {...label}
                      hint={[why ? asText(why) : label.hint, origin].filter(Boolean).join(" ")}
                      name={key}
                      value={settings[key]}
                      known={choices[sigilOf(key) ?? ""]}
                    />
                  </fieldset>
                );
              })}
            </Form>
          </Card>
        ))}
      </>
    );
  },
});

/** `known` is what an ID can stand for. */
function Control(
  { name, value, known, label, hint, choices, isLong }: Label & {
    name: Key;
    value: ServerSettings[Key];
    known?: Choice[];
  },
): JSX.Element {
  const values = [value ?? []].flat().map(String);
  const isPeople = sigilOf(name) === "@";
  // What the visitor cannot see must not be lost by their saving.
  const unknown = values.filter((id) => !known?.some((one) => one.id === id)).map((id) => ({
    id,
    name: isPeople ? id : `Hidden or deleted (${id})`,
  }));
  const pickable = known && [...known.filter(({ id }) => !isPeople || values.includes(id)), ...unknown];
  if (pickable && Array.isArray(value)) {
    return (
      <Ticks name={name} label={label} hint={hint} choices={pickable} values={values}>
        {isPeople && <input name={name} aria-label={`Add to: ${label}`} placeholder="Add by name, with commas" />}
      </Ticks>
    );
  }
  const text = values.join("\n");
  const options = pickable ?? (choices && choicesOf(choices));
  return (
    <Field name={name} label={label} hint={hint}>
      {options
        ? <Select name={name} choices={options} value={text} none={pickable && "None"} />
        : isLong
        ? <textarea name={name} rows={3}>{text}</textarea>
        : <input name={name} value={text} inputmode={typeof value === "number" ? "numeric" : undefined} />}
    </Field>
  );
}
