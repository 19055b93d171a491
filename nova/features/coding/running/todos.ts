import type { Todo } from "../../../../agents/mod.ts";
import type { StatusMessage } from "../../../api/messenger.ts";
import { plainExcerpt } from "../../../api/plain_text.ts";
import { joinLines } from "../../../api/wording.ts";
import { EDIT_EVERY_MS } from "./preview.ts";
import type { CodingContext } from "../sessions/sessions.ts";
import type { StoredTurn } from "./turns.ts";

/** With these two, a list fits into one message even if every character has to be escaped. */
const ITEMS_SHOWN = 12;
const ITEM_LENGTH = 70;
const MARKS = { completed: "✅", in_progress: "▶️", pending: "⬜" } as const;

const statusIdOf = (turnId: string): string => `${turnId} todos`;

/** A long list shows the part around its first open item. Once the turn is over, nothing is in progress. */
export function todoText(todos: Todo[], isOver: boolean): string {
  const done = todos.filter(({ status }) => status === "completed").length;
  const firstOpen = todos.findIndex(({ status }) => status !== "completed");
  const start = Math.max(0, Math.min(firstOpen - 2, todos.length - ITEMS_SHOWN));
  const later = todos.length - start - ITEMS_SHOWN;
  return joinLines(
    `**To do** · ${done} of ${todos.length} done${isOver && firstOpen >= 0 ? " when the turn ended" : ""}`,
    start > 0 && `-# ${start} earlier`,
    ...todos.slice(start, start + ITEMS_SHOWN).map(({ text, status }) => {
      const mark = MARKS[isOver && status === "in_progress" ? "pending" : status];
      return `${mark} ${plainExcerpt(text, ITEM_LENGTH)}`;
    }),
    later > 0 && `-# ${later} more`,
  );
}

/** The one message that shows a turn's to-do list. It is posted only if the agent makes one. */
export class TodoMessage {
  readonly #status: StatusMessage;
  #isShown = false;

  constructor(context: CodingContext, { id, channelId }: StoredTurn) {
    const requestId = statusIdOf(id);
    this.#status = context.messenger.status({ requestId, channelId, everyMs: EDIT_EVERY_MS, isSilent: true });
  }

  show(todos: Todo[]): void {
    this.#isShown ||= todos.length > 0;
    if (this.#isShown) this.#status.show(todoText(todos, false));
  }

  /** Returns when no edit is on its way. */
  close(): Promise<void> {
    return this.#status.freeze();
  }
}

/** Owes the last edit of a turn's to-do list, so that it is true even after a crash. */
export function oweFinalTodos({ messenger }: CodingContext, { id, channelId, todos }: StoredTurn): void {
  const [replaces] = messenger.messagesOf(statusIdOf(id), "aside");
  if (!todos || !replaces) return;
  const text = todos.length > 0 ? todoText(todos, true) : "-# The to-do list was cleared.";
  messenger.notifications.add(`${id} final todos`, { channelId, text, replaces });
}
