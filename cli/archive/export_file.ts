import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { accessLists } from "../../host/access_lists.ts";
import { renameFile } from "../../host/rename.ts";
import { obstacleOf } from "../../host/storage.ts";
import { messageOf, UserError } from "../../host/user_error.ts";

/** An export is written to `draft`, and takes the name `path` only once it is whole. */
export interface ExportFile {
  path: string;
  draft: string;
}

/**
 * Chooses the draft's path, and removes the draft however the process ends. Call it in the launcher, which outlives the
 * worker.
 */
export function planExportFile(path: string): ExportFile {
  if (existsSync(path)) throw cannotWrite(path, new Deno.errors.AlreadyExists());
  const draft = join(dirname(path), `discord-nova-${crypto.randomUUID().slice(0, 8)}.partial`);
  addEventListener("unload", () => existsSync(draft) && rmSync(draft));
  accessLists()?.createFile(draft);
  return { path, draft };
}

/** Writes an export to its file or, with none, to standard output. */
export class ExportWriter {
  #writer?: WritableStreamDefaultWriter<Uint8Array>;

  constructor(private readonly file: ExportFile | undefined) {}

  write(text: string): Promise<void> {
    return this.#use((writer) => writer.write(new TextEncoder().encode(text)));
  }

  finish(): Promise<void> {
    return this.#use(async (writer) => {
      await writer.close();
      if (!this.file) return;
      // Renaming alone would replace a file that has been given this name meanwhile.
      Deno.openSync(this.file.path, { createNew: true, write: true, mode: 0o600 }).close();
      renameFile(this.file.draft, this.file.path);
    });
  }

  async #use(work: (writer: WritableStreamDefaultWriter<Uint8Array>) => Promise<void>): Promise<void> {
    const { file } = this;
    try {
      // On Windows the launcher may have made the draft, to give it an access list.
      const options = { create: true, createNew: Deno.build.os !== "windows", write: true, mode: 0o600 };
      this.#writer ??= (file ? Deno.openSync(file.draft, options) : Deno.stdout).writable.getWriter();
      await work(this.#writer);
    } catch (cause) {
      throw cannotWrite(file?.path ?? "the export", cause);
    }
  }
}

function cannotWrite(what: string, cause: unknown): UserError {
  const why = cause instanceof Deno.errors.AlreadyExists
    ? "it exists already"
    : cause instanceof Deno.errors.NotFound
    ? "its folder does not exist"
    : obstacleOf(cause)?.why ?? messageOf(cause);
  return new UserError(`Cannot write ${what}: ${why}.`, { cause });
}
