import { savedNotes, writeNotes } from "../../../tests/support/notes.ts";
import { ANSWERED, PRIVATE_WORD, topicOf } from "../load.ts";
import { doubled, namesOf } from "../part.ts";

const REQUESTS_PER_NOTE = 50;

/** The log of the load's requests, what is recalled from it, and notes. */
export class Memory {
  notes = [];
  recalls = 0;
  leaks = [];

  constructor(nova, part, { load }) {
    Object.assign(this, { nova, part, load });
    part.next.logRow ??= 0;
  }

  /** It only looks, and leaves the reply to another. */
  reply(_, { recalled, place, request }, body) {
    if (recalled?.length > 0) this.recalls++;
    const isInServer = this.nova.discord.channels.get(place?.channelId)?.guild;
    if (isInServer && body.includes(PRIVATE_WORD)) this.leaks.push(/\b[a-z]\d+\b/.exec(request)?.[0] ?? request);
  }

  run() {
    const { nova, part, notes } = this;
    // The owner empties the file, which would otherwise reach its limit in a long run.
    writeNotes(nova, "# Nova memory\n", nova.rooms.notes);
    const recall = () => {
      // It asks in a server about words that were said both there and in the DM.
      const topic = topicOf(Number(part.said(nova.dm, ANSWERED).at(-1)?.slice(1) ?? 0));
      return part.ask(nova.rooms.recall, `what did I say about ${topic}?`, undefined, 8000);
    };
    const note = async () => {
      const name = part.name("n");
      const { content } = await part.ask(nova.rooms.notes, `remember: ${name}`, undefined, 8000) ?? {};
      notes.push({ name, isSure: /^(Saved|Remembered|Noted)/.test(content) });
    };
    return Promise.all([
      part.every(REQUESTS_PER_NOTE, note, () => notes.some(({ isSure }) => isSure)),
      part.every(REQUESTS_PER_NOTE, recall, () => this.recalls > 0),
    ]);
  }

  check(database) {
    const { nova, part } = this;
    const rows = database.prepare("SELECT id, parts, answer FROM memory_log WHERE id > ?").all(part.next.logRow);
    part.next.logRow = rows.at(-1)?.id ?? part.next.logRow;
    const namesIn = ({ parts }) => JSON.parse(parts).flatMap(({ text }) => text.match(/\bq\d+\b/g) ?? []);
    const logged = rows.flatMap(namesIn);
    // A request that failed and was tried again also keeps the entry of that try, whose answer is empty.
    const standing = rows.filter(({ answer }) => answer !== "").flatMap(namesIn);
    const known = new Set(logged);
    const saved = savedNotes(nova, nova.rooms.notes);
    return {
      counts: { "requests in the log": known.size, "turns with recall": this.recalls, "notes saved": saved.length },
      remarks: { "requests with several entries in the log": doubled(logged).length },
      failures: {
        "Answered requests that the log lacks": this.load.answered.filter((name) => !known.has(name)),
        "Notes that were confirmed and are missing": namesOf(
          this.notes.filter(({ name, isSure }) => isSure && !saved.includes(name)),
        ),
        "Entries of the log and notes doubled": doubled([...standing, ...saved]),
        "Turns in a server that were shown the DM's words": this.leaks,
        "A stranger's words in the log": rows.flatMap(({ parts }) => parts.match(/\bx\d+\b/g) ?? []),
      },
    };
  }
}
