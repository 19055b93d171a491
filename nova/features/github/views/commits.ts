import { countOf, joinLines } from "../../../api/wording.ts";
import { linkTo, type Location } from "../api/link.ts";
import type { Passage, View } from "./pages.ts";
import type { ChangedFile, Commit, Comparison } from "../api/payloads.ts";
import { assertOwnRef } from "../api/refs.ts";
import type { Repository } from "../api/repository.ts";
import { writtenIn } from "./wording.ts";

const SHORT_SHA = 10;
/** GitHub lists no more of a comparison's files. */
const MAX_COMPARED_FILES = 300;
/** GitHub lists no more of a commit's files. */
const MAX_CHANGED_FILES = 3000;

export async function* historyView(repository: Repository, { ref, path }: Location): View {
  yield {
    text: `Commits on ${ref}${path && ` to ${path}`}, newest first`,
    links: [linkTo(repository.name, "tree", ref)],
  };
  yield* commitList(repository, repository.items("commits", { sha: ref, ...path && { path } }));
}

export async function* commitList(repository: Repository, commits: AsyncIterable<Commit> | Commit[]): View {
  yield `To open one, add its ID to ${linkTo(repository.name, "commit")}/`;
  for await (const { sha, commit: { author, message } } of commits) {
    const [subject] = message.split("\n", 1);
    yield aboutCommit(repository, sha, `${sha.slice(0, SHORT_SHA)} ${author?.date} ${author?.name}: ${subject}`);
  }
}

export async function* commitView(repository: Repository, ref: string): View {
  assertOwnRef(ref);
  let fileCount: number | undefined;
  for await (const { sha, commit, parents, stats, files = [] } of repository.pages<Commit>(`commits/${ref}`)) {
    if (fileCount === undefined) {
      yield aboutCommit(repository, sha, `Commit ${sha} by ${commit.author?.name}, ${commit.author?.date}`);
      for (const parent of parents) yield aboutCommit(repository, parent.sha, `Parent: ${parent.sha}`);
      yield writtenIn(repository.name, `\n${commit.message}`);
      yield `\n## Changes: +${stats?.additions} -${stats?.deletions}`;
    }
    fileCount = (fileCount ?? 0) + files.length;
    yield* files.map(patchOf);
  }
  if (fileCount === MAX_CHANGED_FILES) yield `\nGitHub lists only the first ${MAX_CHANGED_FILES} files.`;
}

export async function* comparisonView(repository: Repository, base: string, head: string, isTwoDot: boolean): View {
  const { ahead_by, behind_by, total_commits, commits, files = [] } = await repository.json<Comparison>(
    `compare/${base}...${head}`,
  );
  yield {
    text: joinLines(
      `${head} is ${countOf(ahead_by, "commit")} ahead of ${base}, and ${behind_by} behind.`,
      isTwoDot && behind_by > 0 && "The changes are since their common ancestor, as for three dots, not for two.",
      commits.length < total_commits && `GitHub lists only ${commits.length} of the ${total_commits} commits.`,
      files.length >= MAX_COMPARED_FILES && `GitHub lists only the first ${MAX_COMPARED_FILES} changed files.`,
    ),
    links: [base, head].map((ref) => linkTo(repository.name, "tree", ref)),
  };
  yield "\n## Commits";
  yield* commitList(repository, commits);
  yield `\n## Changes in ${countOf(files.length, "file")}`;
  yield* files.map(patchOf);
}

export function patchOf({ filename, previous_filename, status, additions, deletions, patch }: ChangedFile): string {
  const from = previous_filename ? ` from ${previous_filename}` : "";
  return `\n### ${filename} (${status}${from}, +${additions} -${deletions})\n` +
    (patch ?? "GitHub gives no diff: the file is binary, its change is too large, or its text is the same.");
}

/** Text that names a commit, which the model may then open by its whole SHA or a short one. */
export function aboutCommit({ name }: Repository, sha: string, text: string): Passage {
  return { text, links: [7, SHORT_SHA, sha.length].map((length) => linkTo(name, "commit", sha.slice(0, length))) };
}
