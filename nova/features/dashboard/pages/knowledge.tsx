import { Knowledge, MAX_STEPS_LENGTH, MAX_TITLE_LENGTH, readable } from "../../community/knowledge.ts";
import { sightOf } from "../../../api/channel_visibility.ts";
import { defineServerPage } from "../../../api/dashboard.ts";
import { readerFor } from "../surroundings.ts";
import { CommandForm } from "../views/command_form.tsx";
import { Field } from "../views/forms.tsx";
import { Card, List, Row } from "../views/parts.tsx";

export const knowledge = defineServerPage({
  path: "/servers/:guildId/knowledge",
  level: "moderator",
  title: "Knowledge",
  async load(visit) {
    const found = await readable(new Knowledge(visit.nova.database).all(visit.guildId), await sightOf(visit));
    const origins = found.map(({ proposerId, channelId, isApproved }) =>
      [
        !isApproved && `From <@${proposerId}>`,
        channelId ? `For those who can read <#${channelId}>` : "For every member",
      ].filter(Boolean).join(" · ")
    );
    const read = await readerFor(visit, origins);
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
  view({ procedures }, visit) {
    const list = (approved: boolean, empty: string) => (
      <List
        items={procedures.filter(({ isApproved }) => isApproved === approved)}
        empty={empty}
        row={({ id, title, steps, origin, isBound }) => {
          const on = { visit, hidden: { number: `${id}` }, about: title };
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
          <CommandForm visit={visit} name="knowledge propose" submit="Propose">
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
