import { decodeText } from "../../../../media/text.ts";
import { countOf, joinLines } from "../../../api/wording.ts";
import { ignoring } from "../api/client.ts";
import { linkTo, LISTS } from "../api/link.ts";
import type { View } from "./pages.ts";
import type { Entry } from "../api/payloads.ts";
import type { Repository } from "../api/repository.ts";
import { bytesOf, entryAt, folderView } from "./contents.ts";
import { writtenIn } from "./wording.ts";

/** More entries would push the README off the first page. */
const MAX_ROOT_ENTRIES = 100;

/** A repository's front page. `showsParent` is false if the audience may not know of what it is a fork. */
export async function* overview(repository: Repository, showsParent: boolean): View {
  const { info, name } = repository;
  const root = { ref: info.default_branch, path: "" };
  const [languages, folder, readme] = await Promise.all([
    repository.json<Record<string, number>>("languages"),
    entryAt(repository, root).catch(ignoring("missing", "empty")),
    repository.json<Entry>("readme").catch(ignoring("missing", "empty")),
  ]);
  yield joinLines(
    info.description,
    info.archived && "It is archived.",
    showsParent && info.parent && `A fork of ${linkTo(info.parent.full_name)}`,
    [
      countOf(info.stargazers_count, "star"),
      countOf(info.forks_count, "fork"),
      `${info.subscribers_count} watching`,
      `${info.open_issues_count} open issues and pull requests`,
    ].join(", "),
    `Languages: ${sharesOf(languages) || "none"}`,
    `Licence: ${info.license?.name ?? "none found"}`,
    Boolean(info.topics?.length) && `Topics: ${info.topics?.join(", ")}`,
    info.homepage && `Website: ${info.homepage}`,
    `Created ${info.created_at}, last push ${info.pushed_at ?? "never"}, default branch ${root.ref}`,
    `For more, add one of these to its link: ${["commits", ...LISTS].map((page) => `/${page}`).join(" ")}`,
  );
  if (!folder?.entries) return yield "\nIt has no files.";
  const { entries } = folder;
  yield "\n## Files";
  yield* folderView(repository, root, entries.slice(0, MAX_ROOT_ENTRIES));
  if (entries.length > MAX_ROOT_ENTRIES) yield `The rest are at ${linkTo(name, "tree", root.ref)}`;
  if (!readme) return yield "\nIt has no README.";
  yield `\n## ${readme.path}`;
  yield writtenIn(name, decodeText(await bytesOf(repository, readme, root.ref), { fatal: false }));
}

function sharesOf(bytesByLanguage: Record<string, number>): string {
  const total = Object.values(bytesByLanguage).reduce((sum, bytes) => sum + bytes, 0);
  return Object.entries(bytesByLanguage).map(([name, bytes]) => `${name} ${(100 * bytes / total).toFixed(1)}%`)
    .join(", ");
}
