import type { APIMessage } from "discord-api-types/v10";
import { estimateTokens } from "../../../agents/mod.ts";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { filesOf, isPdf, type MessageFile } from "../../../gateway/text/message_files.ts";
import { isForward } from "../../../gateway/text/message_text.ts";
import { audioFolder, type Plan } from "../../../host/listener/plan.ts";
import type { CallMeter } from "../../../host/metering.ts";
import { UserError } from "../../../host/user_error.ts";
import { shorten, wholeCharacters } from "../../../mcp/results/size.ts";
import type { Runner } from "../../../mcp/runner.ts";
import type { LoadedImage } from "../../../mcp/state/image_loader.ts";
import { downloadAudio } from "../../../mcp/state/transcript_loader.ts";
import { documentNotes, isDelimited } from "../../../mcp/views/document.ts";
import { partsLeftOut, partsShown, withinLimit } from "../../../mcp/views/image_parts.ts";
import type { Picture } from "../../../media/image.ts";
import { transcribe } from "../../../media/voice.ts";
import { parentsOf } from "../../api/messages.ts";
import { SpendingRefusedError } from "../../api/meter.ts";
import { joinLines } from "../../api/wording.ts";

const MAX_DOCUMENTS = 6;
const MAX_VOICE_NOTES = 3;
/** How much text a turn's documents may have in all. The model can read on with its tools. */
const MAX_CHARACTERS = 60_000;
const PDF_PAGES = 20;
/** With less room than this, an earlier document is not worth showing. */
const MIN_CHARACTERS = 1000;

type FileKind = "image" | "voice" | "document";

interface FileContent {
  text?: string;
  pictures?: Picture[];
  /** A hint to the model on how to read the rest of the file. */
  more?: string;
  /** What the model should know besides the text, such as a workbook's sheets. */
  notes?: Record<string, unknown>;
  /** An image before it has its share of the pictures that a turn may have. */
  image?: LoadedImage;
  /** Whether `text` is only the start of the file's text. */
  isPartial?: boolean;
}

interface ListedFile {
  key: string;
  message: APIMessage;
  file: MessageFile;
  kind: FileKind;
}

/** Files as a model is shown them. The pictures are in the order of the files. */
export interface ShownFiles {
  pictures: Picture[];
  files: { messageId: string; file: string; text?: string; more?: string; url?: string; images?: number }[];
}

/** What a request's files add to its prompt. */
export interface AttachmentContents extends ShownFiles {
  /** Transcripts of the request's own voice notes and audio files, which the model takes as the request. */
  spoken: { messageId: string; text: string }[];
  /** Each file that was left out and why, to tell the owner. */
  skipped: string[];
  /** Set if a voice note was left out because its transcription may not be paid for. */
  refusal?: SpendingRefusedError;
  /** The names of the files of which only the start is shown. */
  cut: string[];
}

interface ReadOptions {
  only?: FileKind;
  /** What the documents may take of a small context, so that the results of the model's tools still fit. */
  maxTokens?: number;
}

/** Reads the files of one request, of what it replies to, and of forwards in either. Each is read once. */
export class AttachmentReader {
  readonly #contents = new Map<string, Promise<FileContent | UserError>>();

  constructor(private readonly plan: Plan, private readonly runner: Runner, private readonly signal: AbortSignal) {}

  async read(messages: APIMessage[], parents: APIMessage[], options: ReadOptions): Promise<AttachmentContents> {
    const { only, maxTokens = Infinity } = options;
    const { settings, images } = this.plan.configuration;
    const limits: Record<FileKind, number> = {
      image: images.maxCount,
      voice: MAX_VOICE_NOTES,
      document: MAX_DOCUMENTS,
    };
    const unique = listFiles(messages, parents).filter(({ kind }) => !only || kind === only);
    const documents = Math.min(MAX_DOCUMENTS, unique.filter(({ kind }) => kind === "document").length);
    const counts = { image: 0, voice: 0, document: 0 };
    const results = await Promise.all(unique.map(async ({ key, message, file, kind }) => {
      let refusal = "";
      if (!settings.media) refusal = "media is off in nova.json";
      else if (++counts[kind] > limits[kind]) refusal = `I take ${limits[kind]} of those at a time`;
      const reading = refusal
        ? new UserError(refusal)
        : await this.#contents.getOrInsertComputed(key, () => this.#read(file, kind));
      return { message, file, kind, reading };
    }));

    const attached: AttachmentContents = { pictures: [], files: [], spoken: [], skipped: [], cut: [] };
    for (const { message, file, kind, reading } of withTiles(results, images.maxCount)) {
      if (reading instanceof UserError) {
        if (reading.cause instanceof SpendingRefusedError) attached.refusal = reading.cause;
        attached.skipped.push(`${kind === "voice" ? "a voice note" : file.name}: ${reading.message}`);
      } else if (kind === "voice" && messages.includes(message) && !isForward(message)) {
        attached.spoken.push({ messageId: message.id, text: reading.text ?? "" });
      } else {
        const share = charactersWithin(reading.text ?? "", maxTokens, Math.max(1, documents));
        if (!addFile(attached, { message, file }, reading, share)) attached.cut.push(file.name);
      }
    }
    return attached;
  }

  /**
   * Reads the latest images and documents of earlier messages, in the room that the request's own files leave. What
   * cannot be read is left out in silence, since nobody has asked for it now.
   */
  async readEarlier(
    messages: APIMessage[],
    isWanted: (messageId: string) => boolean,
    own: ShownFiles,
    historyTokens = Infinity,
  ): Promise<ShownFiles> {
    const { settings, images } = this.plan.configuration;
    const wanted = settings.media
      ? listFiles(messages, parentsOf(messages)).filter(({ message }) => isWanted(message.id))
      : [];
    const latest = (kind: FileKind, count: number): ListedFile[] =>
      count > 0 ? wanted.filter((one) => one.kind === kind).slice(-count) : [];
    // No script takes much more than a token for each character.
    const room = Math.min(MAX_CHARACTERS, historyTokens) -
      own.files.reduce((sum, { text = "" }) => sum + text.length, 0);
    const documents = latest("document", Math.min(MAX_DOCUMENTS, Math.floor(room / MIN_CHARACTERS)));
    const chosen = [...latest("image", images.maxCount - own.pictures.length), ...documents];
    const results = await Promise.all(chosen.map(async (one) => ({
      ...one,
      reading: await this.#contents.getOrInsertComputed(one.key, () => this.#read(one.file, one.kind)),
    })));
    const earlier: ShownFiles = { files: [], pictures: [] };
    for (const { reading, ...listed } of withTiles(results, images.maxCount - own.pictures.length)) {
      if (!(reading instanceof UserError)) addFile(earlier, listed, reading, room / documents.length);
    }
    return earlier;
  }

  async #read(file: MessageFile, kind: FileKind): Promise<FileContent | UserError> {
    const { runner: { images, documents, transcripts }, signal } = this;
    try {
      if (kind === "image") return { image: await images.load(file, signal) };
      if (kind === "voice") return { text: await transcripts.read(file, signal) };
      if (!isPdf(file)) {
        const sheet = isDelimited(file.name) ? "1" : undefined;
        const document = await documents.text(file, signal, { sheet, upTo: MAX_CHARACTERS });
        return { text: document.text, isPartial: document.isPartial, notes: documentNotes(document, file.name) };
      }
      if (!this.plan.configuration.settings.pdf) throw new UserError("pdf is off in nova.json");
      const { pages, pageCount } = await documents.pdf(
        file,
        { startPage: 1, maxPages: PDF_PAGES, render: false },
        signal,
      );
      return {
        text: pages.map(({ pageNumber, text, warning }) => joinLines(`[page ${pageNumber}]`, warning, text)).join("\n"),
        pictures: pages.flatMap(({ picture }) => picture ?? []),
        more: pages.length < pageCount
          ? `discord_read_pdf reads on from page ${pages.length + 1} of ${pageCount}`
          : undefined,
      };
    } catch (error) {
      if (error instanceof SpendingRefusedError) {
        return new UserError(error.message.replace(/\.$/, ""), { cause: error });
      }
      // This message is for the owner, so remove any hint to call a tool.
      return new UserError(
        error instanceof UserError ? withoutToolHints(error.message).replace(/\.$/, "") : "it could not be read",
      );
    }
  }
}

/** Downloads a voice note, and returns its transcript. */
export async function transcribeFile(
  file: MessageFile,
  plan: Plan,
  signal: AbortSignal,
  meter: CallMeter,
): Promise<string> {
  const { voice, configuration: { apiUrl } } = plan;
  if ("missing" in voice) throw new UserError("voice is not set up, and `nova voice` says what is missing");
  const bytes = await downloadAudio(file, apiUrl, signal);
  const text = await transcribe(bytes, voice, audioFolder(plan), signal, meter);
  if (!text) throw new UserError("I heard no speech in it");
  return text;
}

/** The files of some messages and of those that they reply to, without repeats. */
function listFiles(messages: APIMessage[], parents: APIMessage[]): ListedFile[] {
  // Embeds are skipped as link previews, except for an embed's picture in a message that was replied to.
  const all = [...messages, ...parents].flatMap((message) =>
    filesOf(message).filter(({ source, key }) =>
      source !== "embed" || (!messages.includes(message) && key.endsWith("image"))
    )
      .map((file) => ({ key: `${message.id} ${file.key}`, message, file, kind: kindOf(file) }))
  );
  return [...new Map(all.map((one) => [one.key, one])).values()];
}

/** Gives each image its pictures: a tall one has as many tiles as the others leave room for. */
function withTiles<Item extends { reading: FileContent | UserError }>(items: Item[], limit: number): Item[] {
  const loaded = items.flatMap((item) =>
    "image" in item.reading && item.reading.image ? [{ item, image: item.reading.image }] : []
  );
  const shares = new Map(withinLimit(loaded, limit).map(({ item, image }) => [item, image]));
  return items.map((item) => {
    const image = shares.get(item);
    if (!image) return item;
    return {
      ...item,
      reading: { pictures: image.pictures, more: partsLeftOut(image), notes: { parts: partsShown(image) } },
    };
  });
}

/** How many characters of a text may be shown, as one of that many documents. */
function charactersWithin(text: string, maxTokens: number, documents: number): number {
  const start = text.slice(0, MAX_CHARACTERS / documents);
  const fitting = maxTokens / documents / estimateTokens(start);
  return fitting < 1 ? start.length * fitting : MAX_CHARACTERS / documents;
}

/** False if only the start of the file is shown. */
function addFile(
  shown: ShownFiles,
  { message, file }: Pick<ListedFile, "message" | "file">,
  { text, pictures = [], more, notes, isPartial }: FileContent,
  maxCharacters: number,
): boolean {
  const start = text && wholeCharacters(text, 0, Math.floor(maxCharacters));
  const isCut = start !== text || isPartial;
  // An offset in a CSV file's table is not one in its own text.
  const withSheet = isDelimited(file.name) ? ' with sheet: "1"' : "";
  const readOn = isPdf(file)
    ? "discord_read_pdf reads on from the last page shown"
    : `discord_read_attachment${withSheet} reads on from offset ${start?.length}, or use its find or tail`;
  shown.pictures.push(...pictures);
  shown.files.push({
    messageId: message.id,
    file: file.name,
    ...notes,
    // How much is missing from a partial text is not known.
    text: isPartial ? `${start}…` : text && shorten(text, Math.floor(maxCharacters)),
    more: isCut ? readOn : more,
    // The tools take this form for a message's link, and it needs no server.
    url: isCut || more ? `${message.channel_id}-${message.id}` : undefined,
    images: pictures.length || undefined,
  });
  return !isCut && !more;
}

function kindOf({ isImage, isAudio }: MessageFile): FileKind {
  if (isImage) return "image";
  return isAudio ? "voice" : "document";
}
