import { formatBytes } from "../../../../host/read_limited.ts";
import { joinLines } from "../../../api/wording.ts";
import { nothingThere } from "../api/client.ts";
import { linkTo, type ListName } from "../api/link.ts";
import type { Passage, View } from "./pages.ts";
import type { Issue, Release } from "../api/payloads.ts";
import type { Repository } from "../api/repository.ts";
import { nameOf, writtenIn } from "./wording.ts";

/** Each list's heading, and the page under which its items are. */
const LIST_PAGES: Record<ListName, [heading: string, page: string]> = {
  branches: ["Branches", "tree"],
  tags: ["Tags", "tree"],
  releases: ["Releases, newest first", "releases/tag"],
  issues: ["Open issues, newest first", "issues"],
  pulls: ["Open pull requests, newest first", "pull"],
};

export async function* listView(repository: Repository, list: ListName, isFiltered: boolean): View {
  const [heading, page] = LIST_PAGES[list];
  yield `${heading}. To open one, add its first word to ${linkTo(repository.name, page)}/`;
  if (isFiltered) yield "The link's filter was not applied.";
  let isEmpty = true;
  for await (const row of rowsOf(repository, list)) {
    isEmpty = false;
    yield row;
  }
  if (isEmpty) yield "There are none.";
}

async function* rowsOf(repository: Repository, list: ListName): View {
  const aboutRef = (ref: string, text: string): Passage => ({ text, links: [linkTo(repository.name, "tree", ref)] });
  if (list === "releases") {
    for await (const release of repository.items<Release>(list)) {
      if (!release.draft) yield aboutRef(release.tag_name, titleOf(release));
    }
  } else if (list === "issues" || list === "pulls") {
    for await (const { number, title, user, created_at, pull_request } of repository.items<Issue>(list)) {
      // GitHub counts pull requests among the issues.
      if (pull_request) continue;
      const links = [linkTo(repository.name, "issues", `${number}`)];
      yield { text: `${number} ${title} (${nameOf(user)}, ${created_at})`, links };
    }
  } else {
    for await (const { name } of repository.items<{ name: string }>(list)) {
      yield aboutRef(name, list === "branches" && name === repository.info.default_branch ? `${name} (default)` : name);
    }
  }
}

/** Without a tag, the latest release. */
export async function* releaseView(repository: Repository, tag: string | undefined): View {
  const release = await repository.json<Release>(tag ? `releases/tags/${tag}` : "releases/latest");
  if (release.draft) throw nothingThere();
  yield { text: `Release ${titleOf(release)}`, links: [linkTo(repository.name, "tree", release.tag_name)] };
  yield writtenIn(repository.name, `\n${release.body || "It has no notes."}`);
  const assets = release.assets.map(({ browser_download_url, size }) =>
    `${browser_download_url} (${formatBytes(size)})`
  );
  if (assets.length > 0) yield joinLines("\n## Files", ...assets);
}

function titleOf({ tag_name, name, prerelease, published_at }: Release): string {
  const title = name && name !== tag_name ? ` ${name}` : "";
  return `${tag_name}${title} (${prerelease ? "pre-release, " : ""}${published_at})`;
}
