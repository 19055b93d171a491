import { visibilityFor } from "../../api/channel_visibility.ts";
import { defineServerPage } from "../../api/dashboard.ts";
import { Card, List, Row } from "../../api/views/cards.tsx";
import { CommandForm } from "../../api/views/command_form.tsx";
import { Field } from "../../api/views/forms.tsx";
import { replyFormatterFor } from "../../api/views/visible_server.ts";
import { Knowledge, MAX_STEPS_LENGTH, MAX_TITLE_LENGTH, readable } from "./knowledge.ts";

export const knowledgePage = defineServerPage({
  path: "/servers/:guildId/knowledge",
  level: "moderator",
  title: "Knowledge",
  menu: { label: "Knowledge", order: 50 },
  async load(request) {
    const { context: { store, discord }, guildId, person } = request;
    const found = await readable(new Knowledge(store.database).all(guildId), await visibilityFor(discord.bot, person));
    const origins = found.map(({ proposerId, channelId, isApproved }) =>
      [
        !isApproved && `From <@${proposerId}>`,
        channelId ? `For those who can read <#${channelId}>` : "For every member",
      ].filter(Boolean).join(" · ")
    );
    const read = await replyFormatterFor(request, origins);
    return {
      procedures: found.map(({ id, title, steps, isApproved, channelId }, index) => ({
        id,
        title,
        steps,
        isApproved: isApproved > 0,
        isBound: channelId !== null,
        origin: read(origins[index] ?? ""),
      })),
    };
  },
  view({ procedures }, request) {
    const list = (approved: boolean, empty: string) => (
      <List
        items={procedures.filter(({ isApproved }) => isApproved === approved)}
        empty={empty}
        row={({ id, title, steps, origin, isBound }) => {
          const on = { request, hidden: { number: `${id}` }, about: title };
          return (
            <Row title={title} detail={origin} more={<p class="prose">{steps}</p>}>
              {!approved && <CommandForm {...on} name="knowledge approve" submit="Approve" look="primary" />}
              {isBound && (
                <CommandForm
                  {...on}
                  name="knowledge approve"
                  hidden={{ number: `${id}`, everywhere: "true" }}
                  submit={approved ? "Open to all" : "Approve for all"}
                  confirm={`Let every member read "${title}"?`}
                />
              )}
              <CommandForm
                {...on}
                name="knowledge remove"
                submit="Remove"
                look="danger"
                confirm={`Remove "${title}"?`}
              />
            </Row>
          );
        }}
      />
    );
    return (
      <>
        <Card title="Waiting for approval" fresh="live">{list(false, "No proposal is waiting.")}</Card>
        <Card title="Propose a procedure">
          <CommandForm request={request} name="knowledge propose" submit="Propose">
            <Field name="title" label="What it is for">
              <input name="title" maxlength={MAX_TITLE_LENGTH} required />
            </Field>
            <Field name="steps" label="How it is done">
              <textarea name="steps" rows={4} maxlength={MAX_STEPS_LENGTH} required />
            </Field>
          </CommandForm>
        </Card>
        <Card title="Procedures" fresh="live" wide>
          {list(true, "There are none yet. Nova searches them before it improvises.")}
        </Card>
      </>
    );
  },
});
