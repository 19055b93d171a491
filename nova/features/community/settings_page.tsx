import type { JSX } from "hono/jsx/jsx-runtime";
import { isText } from "../../../gateway/protocol/channel.ts";
import type { Servers } from "../../api/context.ts";
import { defineServerPage, HttpError, inOrder, type Page, type SettingLabel } from "../../api/dashboard.ts";
import { Card } from "../../api/views/cards.tsx";
import { commandFor } from "../../api/views/commands.ts";
import { Checkboxes, Field, Form, optionsFrom, Select, type SelectOption } from "../../api/views/forms.tsx";
import { asText } from "../../api/views/text.ts";
import { usernames, visibleServerOf } from "../../api/views/visible_server.ts";
import type { CommunityContext } from "./context.ts";
import { sigilOf, whyFixed } from "./settings_commands.ts";

const SWITCH = { false: "Off", true: "On" };
const OTHER_SETTINGS = "Other settings";

/** Shows the server settings of every feature, by the labels in each one's manifest. */
export function settingsPage(context: CommunityContext): Page {
  const { servers } = context;
  return defineServerPage({
    path: "/servers/:guildId/settings",
    level: "moderator",
    title: "Settings",
    menu: { label: "Settings", order: 90 },
    async load(request) {
      const settings = servers.settingsOf(request.guildId);
      if (!settings) throw new HttpError(404, "There is no such server.");
      const values: Record<string, unknown> = settings;
      const userIds = Object.keys(values).filter((key) => sigilOf(key, context) === "@").flatMap((key) =>
        asList(values[key])
      );
      const [{ channels, roles }, people] = await Promise.all([
        visibleServerOf(request),
        usernames(request, userIds),
      ]);
      const choices: Record<string, SelectOption[]> = {
        "#": channels.filter(isText).map(({ id, name }) => ({ id, name: `#${name}` })),
        "@&": [
          ...roles.filter(({ tags }) => !tags?.bot_id),
          ...settings.memberRoles.includes(request.guildId) ? [{ id: request.guildId, name: "@everyone" }] : [],
        ].map(({ id, name }) => ({ id, name })),
        "@": [...people].map(([id, name]) => ({ id, name: `@${name}` })),
      };
      return {
        settings: values,
        choices,
        // Only the owner can edit nova.json, so only they are told which of its values are overridden.
        overridden: request.person.kind === "owner" ? Object.keys(servers.changesOf(request.guildId)) : [],
      };
    },
    view({ settings, choices, overridden }, request) {
      const mayChange = commandFor(request, "community set") !== undefined;
      return (
        <>
          {!mayChange && <p class="wide empty">Only this server's admins can change these.</p>}
          {[...labelsByCard(servers)].map(([title, labels]) => (
            <Card title={title}>
              <Form
                action={`/api/servers/${request.guildId}/settings`}
                edits
                submit={mayChange ? "Save" : undefined}
                about={title}
              >
                {Object.entries(labels).map(([key, label]) => {
                  const why = mayChange && whyFixed(key, request.person, context);
                  const origin = overridden.includes(key) && "This comes before nova.json, until /community reset.";
                  return (
                    <fieldset disabled={!mayChange || Boolean(why)}>
                      <Control
                        {...label}
                        hint={[why ? asText(why) : label.hint, origin].filter(Boolean).join(" ")}
                        name={key}
                        value={settings[key]}
                        known={choices[sigilOf(key, context) ?? ""]}
                        isPeople={sigilOf(key, context) === "@"}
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
}

/** By each card's title, the labels of its settings. The keys that no feature labels get a last card. */
function labelsByCard({ labels: groups, schema }: Servers<unknown>): Map<string, Record<string, SettingLabel>> {
  const cards = new Map<string, Record<string, SettingLabel>>();
  const unlabelled = Object.keys(schema.shape).filter((key) => !groups.some(({ labels }) => key in labels));
  for (const { title, labels } of inOrder(groups)) cards.set(title, { ...cards.get(title), ...labels });
  for (const key of unlabelled) cards.set(OTHER_SETTINGS, { ...cards.get(OTHER_SETTINGS), [key]: { label: key } });
  return cards;
}

function asList(value: unknown): string[] {
  return [value ?? []].flat().map(String);
}

interface ControlProps extends SettingLabel {
  name: string;
  value: unknown;
  /** For a setting that holds IDs, the channels, roles or people that they can stand for. */
  known?: SelectOption[];
  isPeople: boolean;
}

function Control({ name, value, known, isPeople, label, hint, choices, isLong }: ControlProps): JSX.Element {
  const values = asList(value);
  // An ID that is hidden from this person stays in the form, so that saving it does not drop the ID.
  const unknown = values.filter((id) => !known?.some((one) => one.id === id)).map((id) => ({
    id,
    name: isPeople ? id : `Hidden or deleted (${id})`,
  }));
  const pickable = known && [...known.filter(({ id }) => !isPeople || values.includes(id)), ...unknown];
  if (pickable && Array.isArray(value)) {
    return (
      <Checkboxes name={name} label={label} hint={hint} choices={pickable} values={values}>
        {isPeople && <input name={name} aria-label={`Add to: ${label}`} placeholder="Add by name, with commas" />}
      </Checkboxes>
    );
  }
  const text = values.join("\n");
  const options = pickable ?? (choices ? optionsFrom(choices) : typeof value === "boolean" && optionsFrom(SWITCH));
  return (
    <Field name={name} label={label} hint={hint}>
      {options
        ? <Select name={name} choices={options} value={text} none={pickable && "None"} />
        : isLong || Array.isArray(value)
        ? <textarea name={name} rows={3}>{text}</textarea>
        : <input name={name} value={text} inputmode={typeof value === "number" ? "numeric" : undefined} />}
    </Field>
  );
}
