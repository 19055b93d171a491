import { Buffer } from "node:buffer";
import { JSONParser } from "@streamparser/json";

const PATHS = ["$.guild", "$.channel", "$.exportedAt", "$.messages.*", "$.messageCount"];
/** How a message ends when it is indented as DiscordChatExporter does it. JSON has no line break inside a string. */
const MESSAGE_END = "\n    }";
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * Parses an export's JSON, a chunk at a time. A streaming parser can read all of it, but `JSON.parse` is many times as
 * fast, and so is given each chunk's run of whole messages.
 */
export class ExportParser {
  /** The export's other fields, as far as they have been read. */
  readonly fields: Record<string, unknown> = {};
  /** The messages that have been read. The caller takes them out. */
  readonly messages: unknown[] = [];
  readonly #parser = new JSONParser({ paths: PATHS, keepStack: false });
  /** Whether the last write completed an item of the list of messages. */
  #hasEndedMessage = false;

  constructor() {
    this.#parser.onValue = ({ value, key = "", stack }) => {
      if (stack.length <= 1) return void (this.fields[key] = value);
      this.messages.push(value);
      this.#hasEndedMessage = typeof key === "number";
    };
  }

  get isEnded(): boolean {
    return this.#parser.isEnded;
  }

  /** Throws if the JSON is damaged. */
  write(chunk: Uint8Array): void {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const first = bytes.indexOf(MESSAGE_END);
    if (first < 0) return this.#parser.write(chunk);
    const [from, until] = [first + MESSAGE_END.length, bytes.lastIndexOf(MESSAGE_END) + MESSAGE_END.length];
    // The indentation is only a hint. The streaming parser shows whether this brace does end a message.
    this.#parser.write(chunk.subarray(0, from - 1));
    this.#hasEndedMessage = false;
    this.#parser.write(chunk.subarray(from - 1, from));
    const run = this.#hasEndedMessage ? furtherItems(chunk.subarray(from, until)) : undefined;
    for (const message of run ?? []) this.messages.push(message);
    this.#parser.write(chunk.subarray(run ? until : from));
  }
}

/** Parses the bytes that follow an item of a list. Gives `undefined` unless they are whole items of the same list. */
function furtherItems(bytes: Uint8Array): unknown[] | undefined {
  try {
    return JSON.parse(`[{}${decoder.decode(bytes)}]`).slice(1);
  } catch {
    return undefined;
  }
}
