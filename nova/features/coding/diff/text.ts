import { plainText } from "../../../api/plain_text.ts";
import { spellOut } from "../../../api/proposal_text.ts";
import { countOf } from "../../../api/wording.ts";

const STATUSES = { A: "added", D: "deleted", R: "renamed" } as const;
const MODES: Record<string, string> = {
  "100644": "a plain file",
  "100755": "executable",
  "120000": "a link",
  "160000": "a submodule",
};
/** A phone shows about this much without a long scroll. */
const MAX_LISTED = 15;
const MAX_INLINE_LINES = 50;
/** Leaves room in one message for the lines that follow. */
const MAX_MESSAGE_LENGTH = 1700;
const MAX_PATH_LENGTH = 70;

export interface FileDiff {
  path: string;
  oldPath?: string;
  status: "changed" | typeof STATUSES[keyof typeof STATUSES];
  isBinary: boolean;
  added: number;
  removed: number;
  /** What it has become, if its mode changed, such as "executable". */
  mode?: string;
  /** Its hunks, without git's headers. */
  lines?: string[];
}

/** Parses the output of `git diff-tree -z --raw --numstat`, which has every file's first record and then its second. */
export function parseFileList(output: string): FileDiff[] {
  const fields = output.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  const files: FileDiff[] = [];
  let field = next();
  for (; field.startsWith(":"); field = next()) {
    const [oldMode, newMode, , , [letter = ""] = ""] = field.slice(1).split(" ");
    const status = Object.entries(STATUSES).find(([key]) => key === letter)?.[1] ?? "changed";
    const mode = oldMode !== newMode && !"AD".includes(letter) ? MODES[newMode ?? ""] : undefined;
    const oldPath = status === "renamed" ? next() : undefined;
    files.push({ path: next(), oldPath, status, mode, isBinary: false, added: 0, removed: 0 });
  }
  return files.map((file, index) => {
    const [added, removed] = (index === 0 ? field : next()).split("\t");
    // A renamed file's two paths are fields of their own.
    if (file.oldPath) next(), next();
    return { ...file, isBinary: added === "-", added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

/** Gives each file its hunks. The patch has them in the same order, with two sections for a file whose type changed. */
export function withPatches(files: FileDiff[], patch: string): FileDiff[] {
  const sections: { header: string; lines: string[] }[] = [];
  let isInHunks = false;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const isHeader = line.startsWith("diff --git ");
    if (isHeader && line !== sections.at(-1)?.header) sections.push({ header: line, lines: [] });
    isInHunks = !isHeader && (isInHunks || line.startsWith("@@"));
    if (isInHunks) sections.at(-1)?.lines.push(line.replace(/\r$/, ""));
  }
  return files.map((file, index) => ({ ...file, lines: sections[index]?.lines ?? [] }));
}

/**
 * The paths to ask git for, given what was typed: a changed file, a folder with changes, or the end of a changed file's
 * path. A renamed file needs both of its names.
 */
export function pathsMatching(files: FileDiff[], ...candidates: string[]): string[] {
  const namesOf = ({ path, oldPath }: FileDiff): string[] => oldPath ? [oldPath, path] : [path];
  const matching = (test: (name: string) => boolean): FileDiff[] => files.filter((file) => namesOf(file).some(test));
  for (const wanted of candidates) {
    const found = matching((name) => wanted === "." || name === wanted || name.startsWith(`${wanted}/`));
    if (found.length > 0) return [wanted, ...found.filter(({ oldPath }) => oldPath).flatMap(namesOf)];
  }
  const ending = `/${candidates.at(-1)}`.toLowerCase();
  return matching((name) => `/${name}`.toLowerCase().endsWith(ending)).flatMap(namesOf);
}

/** What happened to a file, such as "added, +12" or "renamed, binary". */
export function describeChange({ status, isBinary, mode, added, removed }: FileDiff): string {
  return [status !== "changed" && status, isBinary && "binary", mode && `now ${mode}`, counts(added, removed)]
    .filter(Boolean).join(", ");
}

export function describeTotal(files: FileDiff[]): string {
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return [countOf(files.length, "file"), counts(sum("added"), sum("removed"))]
    .filter(Boolean).join(", ");
}

function counts(added: number, removed: number): string {
  return [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(" ");
}

/** A diff as one message: its files, and the hunks of as many as fit, each whole. Tokens must be removed beforehand. */
export function diffMessage(heading: string, files: FileDiff[]): { text: string; isWhole: boolean } {
  let text = `${heading}: ${describeTotal(files)}`;
  const fits = (more: string): boolean => text.length + more.length <= MAX_MESSAGE_LENGTH;
  const entries: string[] = [];
  for (const file of files.slice(0, MAX_LISTED)) {
    const entry = `\n- ${file.oldPath ? `${shortPath(file.oldPath)} → ` : ""}**${shortPath(file.path)}** ${
      describeChange(file)
    }`;
    if (!fits(entries.join("") + entry)) break;
    entries.push(entry);
  }
  let [room, linesLeft] = [MAX_MESSAGE_LENGTH - text.length - entries.join("").length, MAX_INLINE_LINES];
  let isWhole = entries.length === files.length;
  const isListWhole = isWhole;
  for (const [index, entry] of entries.entries()) {
    const lines = files[index]?.lines;
    const block = lines && lines.length <= linesLeft && isListWhole ? codeBlock(lines) : undefined;
    const isShown = block !== undefined && block.length <= room;
    text += entry + (isShown ? block : "");
    if (isShown) [room, linesLeft] = [room - block.length, linesLeft - (lines?.length ?? 0)];
    else isWhole = false;
  }
  return { text: isListWhole ? text : `${text}\n- and ${files.length - entries.length} more`, isWhole };
}

function shortPath(path: string): string {
  const letters = [...spellOut(path).replaceAll("\n", "\\n")];
  const short = letters.length > MAX_PATH_LENGTH ? ["…", ...letters.slice(1 - MAX_PATH_LENGTH)] : letters;
  return plainText(short.join(""), MAX_PATH_LENGTH);
}

/** A zero-width space between backticks keeps a file's own fence from ending the block. */
function codeBlock(lines: string[]): string {
  if (lines.length === 0) return "";
  return `\n\`\`\`diff\n${spellOut(lines.join("\n")).replace(/`(?=`)/g, "`\u200b")}\n\`\`\``;
}
