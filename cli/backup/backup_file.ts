import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
// @ts-types="@zip.js/zip.js"
import {
  type FileEntry,
  Reader,
  TextReader,
  TextWriter,
  ZipReader,
  ZipWriter,
} from "@zip.js/zip.js/lib/zip-core-custom.js";
import * as z from "zod/mini";
import { parseJson } from "../../host/peer.ts";
import { obstacleOf, StorageError } from "../../host/storage.ts";
import { UserError } from "../../host/user_error.ts";
import { VERSION } from "../../host/version.ts";
import { isFileOfBackup } from "./contents.ts";

// A backup is a zip, so that anyone can look inside. Its first entry is the index, and the rest mirror the data folder.
const INDEX = "discord-nova-backup.json";
const FORMAT = 1;
const MAX_INDEX_BYTES = 32 * 2 ** 20;
const OPTIONS = { useWebWorkers: false, checkCrc32: true };
/** Songs are compressed already. */
const STORED = /\/songs\//;

const indexSchema = z.object({
  format: z.int(),
  version: z.string(),
  madeAt: z.iso.datetime(),
  files: z.array(z.string()).check(z.minLength(1)),
  /** For each bot whose data was itself restored and has not been run since, the time of that earlier backup. */
  restoredFrom: z.optional(z.record(z.string(), z.int())),
});
export type BackupIndex = z.output<typeof indexSchema>;
export type BackupContents = Omit<BackupIndex, "format" | "version">;

/** Why a file cannot be restored, as the rest of "Cannot restore <file>: ". */
export class UnusableBackup extends UserError {}

export const damaged = (what: string, cause?: unknown): UnusableBackup =>
  new UnusableBackup(`it is damaged (${what}). Use another copy.`, { cause });

export const newer = (version: unknown): UnusableBackup =>
  new UnusableBackup(
    `it was made by a newer discord-nova${
      typeof version === "string" && /^[\w.-]{1,30}$/.test(version) && version !== VERSION
        ? ` (${version}, and this is ${VERSION})`
        : ""
    }. Upgrade this one.`,
  );

/** Writes a new private zip of the files that `contents` names in `folder`. */
export async function writeBackupFile(path: string, folder: string, contents: BackupContents): Promise<void> {
  const index: BackupIndex = { format: FORMAT, version: VERSION, ...contents };
  using file = Deno.openSync(path, { createNew: true, read: true, write: true, mode: 0o600 });
  const zip = new ZipWriter(writingTo(file), { ...OPTIONS, unixMode: 0o100600 });
  await zip.add(INDEX, new TextReader(JSON.stringify(index, null, 2)), { level: 0 });
  for (const name of index.files) {
    const input = Deno.openSync(join(folder, name));
    await zip.add(name, new OpenFileReader(input), STORED.test(name) ? { level: 0 } : {}).finally(() => input.close());
  }
  await zip.close();
  file.syncSync();
  // A backup is needed when it is too late to make another, so it is read back.
  for (const entry of await new ZipReader(new OpenFileReader(file), OPTIONS).getEntries()) {
    if (!entry.directory) await entry.getData(new WritableStream());
  }
}

/** Unpacks a whole backup into an empty folder, checking each file against its checksum and the index. */
export async function unpackBackupFile(path: string, folder: string): Promise<BackupIndex> {
  if (!statSync(path).isFile()) throw new UnusableBackup("it is not a file.");
  const file = Deno.openSync(path);
  return await unpackAll(new OpenFileReader(file), folder).finally(() => file.close());
}

async function unpackAll(reader: OpenFileReader, folder: string): Promise<BackupIndex> {
  const foreign = new UnusableBackup('it is not a file that "discord-nova backup" made.');
  const entries = await new ZipReader(reader, OPTIONS).getEntries().catch((cause) => {
    const isOurs = new TextDecoder().decode(reader.readUint8Array(0, 100)).includes(INDEX);
    throw isOurs ? damaged("its end is missing or wrong", cause) : foreign;
  });
  const files = new Map(entries.flatMap((entry) => entry.directory ? [] : [[entry.filename, entry]]));
  const indexEntry = files.get(INDEX);
  if (!indexEntry || indexEntry.uncompressedSize > MAX_INDEX_BYTES) throw foreign;
  const index = await readIndex(indexEntry);
  for (const name of index.files) {
    const entry = files.get(name);
    if (!entry) throw damaged(`${JSON.stringify(name)} is missing`);
    await unpackEntry(entry, join(folder, name));
  }
  return index;
}

async function readIndex(entry: FileEntry): Promise<BackupIndex> {
  const written = Object(parseJson(await entry.getData(new TextWriter()).catch(() => "")));
  if (typeof written.format === "number" && written.format > FORMAT) throw newer(written.version);
  const index = indexSchema.safeParse(written).data;
  if (!index || new Set(index.files).size < index.files.length) throw damaged("its index cannot be read");
  const unsafe = index.files.find((name) => !isSafe(name));
  if (unsafe !== undefined) throw new UnusableBackup(`${JSON.stringify(unsafe)} is no path inside the data folder.`);
  // Leaving out what this version does not know would pass a part off as the whole.
  const unknown = index.files.find((name) => !isFileOfBackup(name));
  if (unknown === undefined) return index;
  throw index.version.localeCompare(VERSION, "en", { numeric: true }) > 0
    ? newer(index.version)
    : new UnusableBackup(`it holds ${JSON.stringify(unknown)}, which is no part of a backup.`);
}

function isSafe(name: string): boolean {
  const forbidden = Deno.build.os === "windows" ? /^[. ]*$|[\\:\0]/ : /^\.{0,2}$|\0/;
  return !name.split("/").some((part) => forbidden.test(part));
}

async function unpackEntry(entry: FileEntry, path: string): Promise<void> {
  const name = JSON.stringify(entry.filename);
  let isCreated = false;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    using file = Deno.openSync(path, { createNew: true, write: true, mode: 0o600 });
    isCreated = true;
    await entry.getData(writingTo(file));
    file.syncSync();
  } catch (cause) {
    if (obstacleOf(cause)) throw new StorageError(dirname(path), cause);
    if (isCreated) throw damaged(`${name} does not match its checksum`, cause);
    // Such as two names that differ only in case, in a backup from Linux.
    throw new UnusableBackup(`this system cannot give a file the name ${name}.`, { cause });
  }
}

/** A file's own `writable` holds bytes back until it closes the file, after which they cannot be flushed to the disk. */
function writingTo(file: Deno.FsFile): WritableStream<Uint8Array> {
  return new WritableStream({
    write(bytes) {
      for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
    },
  });
}

/** Lets the zip library read an open file piece by piece, so that memory does not grow with a backup's size. */
class OpenFileReader extends Reader<void> {
  constructor(private readonly file: Deno.FsFile) {
    super();
    this.size = file.statSync().size;
  }

  override readUint8Array(offset: number, length: number): Uint8Array {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, this.size - offset)));
    this.file.seekSync(offset, Deno.SeekMode.Start);
    for (let filled = 0; filled < bytes.length;) {
      const count = this.file.readSync(bytes.subarray(filled));
      if (!count) throw new Error("A file became shorter while it was being read");
      filled += count;
    }
    return bytes;
  }
}
