import { sha256 } from "../../../api/digest.ts";
import { countOf, joinLines } from "../../../api/wording.ts";
import { ignoring } from "../api/client.ts";
import { type CommentAnchor, type IssueTarget, linkTo } from "../api/link.ts";
import type { Passage, View } from "./pages.ts";
import type { ChangedFile, Comment, Issue, Pull } from "../api/payloads.ts";
import type { Repository } from "../api/repository.ts";
import { aboutCommit, commitList, patchOf } from "./commits.ts";
import { nameOf, writtenIn } from "./wording.ts";

/** GitHub lists no more of a pull request's commits. */
const MAX_PULL_COMMITS = 250;
const HUNK_LINES = 4;

/** An issue or a pull request, whichever has that number. */
export async function* issueView(repository: Repository, target: IssueTarget): View {
  const readPull = (): Promise<Pull> => repository.json(`pulls/${target.number}`);
  const pull = target.isPull ? await readPull().catch(ignoring("missing")) : undefined;
  if (pull) return yield* pullView(repository, pull, target);
  const issue = await repository.json<Issue>(`issues/${target.number}`);
  if (issue.pull_request) return yield* pullView(repository, await readPull(), target);
  yield headingOf(
    repository,
    "Issue",
    issue,
    issue.state_reason ? `${issue.state} (${issue.state_reason})` : issue.state,
  );
  yield* linkedComment(repository, target);
  yield* discussion(repository, issue);
}

async function* pullView(repository: Repository, pull: Pull, target: IssueTarget): View {
  const { number, head, base, commits, changed_files } = pull;
  const state = pull.merged_at ? "merged" : pull.draft && pull.state === "open" ? "a draft" : pull.state;
  yield headingOf(repository, "Pull request", pull, state);
  yield {
    text: joinLines(
      `From ${head.label} into ${base.ref}: ${countOf(commits, "commit")}, ${countOf(changed_files, "file")}, ` +
        `+${pull.additions} -${pull.deletions}`,
      pull.state === "open" && pull.mergeable === false && "It has conflicts.",
      `Add /files to ${linkTo(repository.name, "pull", `${number}`)} for only its diff, or /commits for those.`,
    ),
    links: [linkTo(repository.name, "tree", base.ref)],
  };
  yield aboutCommit(repository, head.sha, `Its whole files are under ${linkTo(repository.name, "blob", head.sha)}/`);
  yield* linkedComment(repository, target);
  if (target.tab === "commits") {
    yield `\n## Commits${commits > MAX_PULL_COMMITS ? `, of which GitHub lists ${MAX_PULL_COMMITS}` : ""}`;
    return yield* commitList(repository, repository.items(`pulls/${number}/commits`));
  }
  if (target.fileHash) yield* linkedFile(repository, number, target.fileHash);
  if (!target.tab) {
    yield* discussion(repository, pull);
    yield* reviews(repository, pull);
  }
  yield* diff(repository, pull);
}

function headingOf({ name }: Repository, kind: string, issue: Issue, state: string): Passage {
  const { number, title, user, created_at, closed_at, labels, assignees, milestone } = issue;
  const text = joinLines(
    `${kind} #${number}: ${title}`,
    `It is ${state}. Opened by ${nameOf(user)}, ${created_at}.${closed_at ? ` Closed ${closed_at}.` : ""}`,
    labels.length > 0 && `Labels: ${labels.map((label) => label.name).join(", ")}`,
    Boolean(assignees?.length) && `Assigned to ${assignees?.map(nameOf).join(", ")}`,
    milestone && `Milestone: ${milestone.title}`,
  );
  return writtenIn(name, text);
}

async function* discussion(repository: Repository, { number, body, comments }: Issue): View {
  yield writtenIn(repository.name, `\n${body || "It has no description."}`);
  yield `\n## ${countOf(comments, "comment")}`;
  if (comments === 0) return;
  for await (const comment of repository.items<Comment>(`issues/${number}/comments`)) yield quote(repository, comment);
}

async function* reviews(repository: Repository, { number, review_comments }: Pull): View {
  const all = await Array.fromAsync(repository.items<Comment>(`pulls/${number}/reviews`));
  const drafts = all.filter(isDraft).map(({ id }) => id);
  // A review that only holds comments on lines says nothing by itself.
  const shown = all.filter((review) => !isDraft(review) && (review.body || review.state !== "COMMENTED"));
  if (shown.length > 0 || review_comments > 0) yield "\n## Reviews";
  yield* shown.map((review) => quote(repository, review));
  if (review_comments === 0) return;
  for await (const comment of repository.items<Comment>(`pulls/${number}/comments`)) {
    if (!drafts.includes(comment.pull_request_review_id ?? 0)) yield quote(repository, comment);
  }
}

async function* diff(repository: Repository, { number, changed_files }: Pull): View {
  yield "\n## Diff";
  const whole = await repository.get(`pulls/${number}`, {}, "diff").catch(ignoring("tooLarge", "missing"));
  if (whole) return yield new TextDecoder().decode(whole.bytes);
  // GitHub refuses a large diff, but still gives it file by file.
  let listed = 0;
  for await (const file of repository.items<ChangedFile>(`pulls/${number}/files`)) {
    listed++;
    yield patchOf(file);
  }
  if (listed < changed_files) yield `\nGitHub lists only ${listed} of the ${changed_files} files.`;
}

async function* linkedFile(repository: Repository, number: number, hash: string): View {
  for await (const file of repository.items<ChangedFile>(`pulls/${number}/files`)) {
    if (sha256(file.filename) !== hash) continue;
    return yield `\n## The file that the link points at${patchOf(file)}`;
  }
}

/** The comment in a link's anchor comes first, since it may otherwise be pages away. */
async function* linkedComment(repository: Repository, { number, comment: anchor }: IssueTarget): View {
  if (!anchor) return;
  const read = ({ kind, id }: CommentAnchor): Promise<Comment | undefined> => {
    const list = { comment: "issues/comments", reviewComment: "pulls/comments", review: `pulls/${number}/reviews` };
    return repository.json<Comment>(`${list[kind]}/${id}`).catch(ignoring("missing"));
  };
  const comment = await read(anchor);
  const reviewId = comment?.pull_request_review_id;
  const review = reviewId ? await read({ kind: "review", id: `${reviewId}` }) : comment;
  if (!comment || !review || isDraft(review)) return yield "\nThe comment that the link points at is not there.";
  yield "\n## The comment that the link points at";
  yield quote(repository, comment);
  yield "\n## The whole of it";
}

function isDraft({ state }: Comment): boolean {
  return state === "PENDING";
}

function quote({ name }: Repository, comment: Comment): Passage {
  const { user, body, created_at, submitted_at, state, path, line, diff_hunk } = comment;
  const about = path ? `, on ${path}${line ? `:${line}` : " (outdated)"}` : state ? `, ${state.toLowerCase()}` : "";
  const hunk = diff_hunk?.split("\n").slice(-HUNK_LINES).map((one) => `> ${one}`).join("\n");
  return writtenIn(name, joinLines(`\n### ${nameOf(user)}, ${created_at ?? submitted_at}${about}`, hunk, body));
}
