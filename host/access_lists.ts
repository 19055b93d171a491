// Windows ignores a file's mode, and gives the file its folder's access list. Inside the user's profile that admits
// only the user, the system and the administrators. Elsewhere it admits every user, so it is replaced by the same.
// https://learn.microsoft.com/windows-server/administration/windows-commands/icacls
import type { Folders } from "./folders.ts";
import { existsSync } from "./lazy_node.ts";
import { isWithin, realPathOf } from "./roots.ts";
import { runWindowsProgram } from "./windows_programs.ts";

// Accounts are named by their SIDs, since their names are in the user's language.
const SYSTEM = "S-1-5-18";
const ADMINISTRATORS = "S-1-5-32-544";
/** The groups that other people are in, by their abbreviations in a saved list. */
export const OPEN_GROUPS = { WD: "S-1-1-0", IU: "S-1-5-4", AU: "S-1-5-11", BU: "S-1-5-32-545", BG: "S-1-5-32-546" };

/** Sets access lists, which a sandboxed mode cannot do. */
export class AccessLists {
  constructor(private readonly profile = Deno.env.get("USERPROFILE"), private readonly run = runWindowsProgram) {}

  isInProfile(path: string): boolean {
    return Boolean(this.profile && isWithin(realPathOf(this.profile), realPathOf(path)));
  }

  /** Creates the settings folder and the data folder, each only if one of the paths to be `written` is in it. */
  createOwnFolders({ settings, data }: Folders, written: string[]): void {
    for (const folder of [settings, data]) {
      if (written.some((path) => isWithin(folder, path))) this.createFolder(folder);
    }
  }

  /** Creates a private folder, if it is missing and outside the profile. What goes in it later is private too. */
  createFolder(path: string): void {
    this.#create(path, () => Deno.mkdirSync(path, { recursive: true }));
  }

  createFile(path: string): void {
    this.#create(path, () => Deno.createSync(path).close());
  }

  #create(path: string, create: () => void): void {
    if (this.isInProfile(path) || existsSync(path)) return;
    try {
      create();
    } catch {
      // The first write there fails too, and says why.
      return;
    }
    this.restrict(path);
  }

  /** Makes a file or a folder outside the profile private, if it exists. It only warns, since FAT32 has no lists. */
  restrict(path: string): void {
    if (this.isInProfile(path) || !existsSync(path)) return;
    const args = this.restrictingArguments(path);
    if (args && this.run("icacls", ...args) !== undefined) return;
    console.error(`discord-nova: Cannot set the access list of ${path}, so other users may be able to read it.`);
  }

  /** The arguments with which icacls makes `path` private. Undefined if Windows does not say who the user is. */
  restrictingArguments(path: string): string[] | undefined {
    const user = /"(S-1-[\d-]+)"\s*$/.exec(this.run("whoami", "/user", "/fo", "csv", "/nh") ?? "")?.[1];
    if (!user) return undefined;
    const rights = Deno.statSync(path).isDirectory ? "(OI)(CI)F" : "F";
    return [
      realPathOf(path),
      "/inheritance:r",
      "/grant:r",
      ...[user, SYSTEM, ADMINISTRATORS].map((sid) => `*${sid}:${rights}`),
      "/remove:g",
      ...Object.values(OPEN_GROUPS).map((sid) => `*${sid}`),
    ];
  }
}

/** Undefined on the systems that have file modes. */
export const accessLists = (): AccessLists | undefined => Deno.build.os === "windows" ? new AccessLists() : undefined;
