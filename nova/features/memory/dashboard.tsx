import { messageOf } from "../../../host/user_error.ts";
import { type DashboardContent, defineCard } from "../../api/dashboard.ts";
import { Card } from "../../api/views/cards.tsx";
import { Field, Form } from "../../api/views/forms.tsx";
import { withPlaces } from "../../api/views/owner_text.ts";
import type { MemoryContext } from "./api/part.ts";
import { channelsWithMemory, memoryFileOf } from "./notes/memory_file.ts";

interface EditableMemory {
  channelId: string;
  text?: string;
  version?: string;
  error?: string;
}

export function dashboardContent(context: MemoryContext): DashboardContent {
  const card = defineCard({
    page: "/nova",
    order: 70,
    load: async () => ({ memories: await withPlaces(context, await memoriesOf(context)) }),
    view: ({ memories }) => (
      <Card title="Memory" wide>
        {memories.map(({ channelId, place, text, version, error }) =>
          error ? <p class="empty">{place}: {error}</p> : (
            <Form
              action="/api/commands/edit-memory"
              hidden={{ channelId }}
              submit="Save"
              about={place}
              confirm={`Replace the notes for ${place}?`}
            >
              <input type="hidden" name="version" value={version} data-follows />
              <Field name="text" label={place}>
                <textarea name="text" rows={6} placeholder="- A note on each line">{text}</textarea>
              </Field>
            </Form>
          )
        )}
      </Card>
    ),
  });
  return { cards: [card] };
}

/** The notes of the owner's DM, and of each channel that has some. */
async function memoriesOf(context: MemoryContext): Promise<EditableMemory[]> {
  const directId = await context.owner.directChannelId();
  return [directId, ...channelsWithMemory(context)].map((channelId) => {
    // A file's path depends on whether its channel is in a server, but not on which.
    const memory = memoryFileOf(context, { channelId, guildId: channelId === directId ? undefined : "any" });
    try {
      return { channelId, ...memory.whole() };
    } catch (error) {
      return { channelId, error: messageOf(error) };
    }
  });
}
