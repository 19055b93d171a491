import { joinLines } from "../../../api/wording.ts";
import { type GitHubClient, jsonOf } from "../api/client.ts";
import type { View } from "./pages.ts";
import type { Gist } from "../api/payloads.ts";
import { nameOf } from "./wording.ts";

/** Anyone who has a gist's ID can read it, so `client` needs no token. */
export async function* gistView(client: GitHubClient, id: string, signal: AbortSignal): View {
  const { description, owner, files, truncated } = jsonOf<Gist>(await client.get(`/gists/${id}`, signal));
  yield joinLines(`A gist by ${nameOf(owner)}`, description, truncated && "GitHub lists only some of its files.");
  for (const [name, file] of Object.entries(files)) {
    yield joinLines(`\n## ${name}`, file.truncated && "GitHub gives only the start of this file.", file.content);
  }
}
