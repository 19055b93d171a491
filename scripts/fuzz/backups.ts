// What `restore` reads: a backup's bytes as Latin-1 text, and its index in a zip that is otherwise whole.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { unpackBackupFile } from "../../cli/backup/backup_file.ts";
import { filesIn } from "../../cli/backup/contents.ts";
import { zip } from "../../tests/support/office.ts";
import { parser } from "./typed.ts";

const FILES = { "memory/a/memory.md": "- Likes tea\n".repeat(9), "nova/0123456789ab/songs/灯.mp3": "la" };
const INDEX = JSON.stringify({
  format: 1,
  version: "3.0.0",
  madeAt: "2027-01-02T03:04:05.000Z",
  files: Object.keys(FILES),
  restoredFrom: { "0123456789ab": 1 },
});
const zipWith = (index) => zip({ "discord-nova-backup.json": index, ...FILES });

/** Whatever is accepted must be what was backed up, and nothing may land outside the folder. */
async function unpack(bytes) {
  const folder = Deno.makeTempDirSync();
  try {
    writeFileSync(`${folder}/backup.zip`, bytes);
    const { files } = await unpackBackupFile(`${folder}/backup.zip`, `${folder}/data`);
    assert.deepEqual(filesIn(`${folder}/data`), files.toSorted());
    for (const name of files) assert.equal(readFileSync(`${folder}/data/${name}`, "utf8"), FILES[name]);
    return files;
  } finally {
    const strays = readdirSync(folder).filter((name) => !["backup.zip", "data"].includes(name));
    rmSync(folder, { recursive: true });
    assert.deepEqual(strays, []);
  }
}

export const BACKUPS = {
  backup: parser(
    100_000,
    [Buffer.from(await zipWith(INDEX)).toString("latin1")],
    (text) => unpack(Buffer.from(text, "latin1")),
    (files) => assert.deepEqual(files, Object.keys(FILES)),
  ),
  backup_index: parser(100_000, [INDEX], async (text) => unpack(await zipWith(text))),
};
