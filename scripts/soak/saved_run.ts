import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const KEPT = [".local/share", ".codex/sessions"];

/** With `--folder`, what one run hands to the next: Nova's data, the time, and the numbers that names have reached. */
export class SavedRun {
  state = { time: Date.now(), next: {} };

  constructor(folder) {
    this.folder = folder;
    if (!folder || !existsSync(folder)) return;
    if (existsSync(join(folder, "soak.json"))) this.state = JSON.parse(readFileSync(join(folder, "soak.json"), "utf8"));
    else if ([...Deno.readDirSync(folder)].length > 0) {
      throw new Error(`${folder} is neither empty nor a soak's folder.`);
    }
  }

  restore(home) {
    if (this.folder) copy(this.folder, home.path);
  }

  save(home, time) {
    if (!this.folder) return;
    for (const name of KEPT) rmSync(join(this.folder, name), { recursive: true, force: true });
    copy(home.path, this.folder);
    writeFileSync(join(this.folder, "soak.json"), JSON.stringify({ ...this.state, time }));
  }
}

function copy(from, to) {
  for (const name of KEPT.filter((name) => existsSync(join(from, name)))) {
    cpSync(join(from, name), join(to, name), { recursive: true });
  }
}
