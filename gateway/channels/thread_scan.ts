import PQueue from "p-queue";
import { type Channel, holdsThreads, latestFirst } from "../protocol/channel.ts";
import { asDiscordError, DiscordError } from "../protocol/errors.ts";
import { permissionNames } from "../protocol/permissions.ts";
import { REQUESTS_AT_ONCE } from "../rest/rate_limiter.ts";
import type { ServerView } from "../server_view.ts";
import { archivedThreads, type ThreadList, type ThreadListBounds } from "./archived_threads.ts";

/** Reports the progress of a long read. */
export type ProgressCallback = (done: number, total: number) => void;

export type ScanWarning =
  & { channelId: string | null; kind: string }
  & ({ warning: string } | { error: ReturnType<DiscordError["toJSON"]> });

/** Returns a warning for each bot whose view of the server could not be loaded. */
export function botWarnings(view: ServerView): ScanWarning[] {
  return view.failures.map((failure) => ({ channelId: null, kind: "bot", error: failure.toJSON() }));
}

/** Returns a warning for each of these channels whose threads no bot can list. */
export function unreadableWarnings(view: ServerView, parents: Channel[], kind = "permission"): ScanWarning[] {
  return parents.filter((parent) => view.readers(parent).length === 0).map((parent) => ({
    channelId: parent.id,
    kind,
    warning: `Not listed: the bot lacks ${permissionNames(view.missingPermissions(parent))} in #${parent.name}.`,
  }));
}

/** Lists the archived threads of many channels, with a warning for each channel whose list is incomplete. */
export async function scanArchivedThreads(
  view: ServerView,
  parents: Channel[],
  bounds: ThreadListBounds,
  progress: ProgressCallback,
): Promise<{ threads: ThreadList["threads"]; warnings: ScanWarning[] }> {
  const threads: ThreadList["threads"] = [];
  const wanted = latestFirst(parents.filter(holdsThreads));
  const warnings = unreadableWarnings(view, wanted, "archived-threads");
  const places = wanted.filter((parent) => view.readers(parent).length > 0);
  let done = 0;

  const scan = async (parent: Channel): Promise<void> => {
    const about = { channelId: parent.id, kind: "archived-threads" };
    const archive = await archivedThreads(view, parent, bounds).catch(asDiscordError);
    if (archive instanceof DiscordError) warnings.push({ ...about, error: archive.toJSON() });
    else {
      threads.push(...archive.threads);
      if (!archive.complete) warnings.push({ ...about, warning: `Only the latest ${bounds.max} were looked at.` });
    }
    progress(++done, places.length);
  };
  await new PQueue({ concurrency: REQUESTS_AT_ONCE }).addAll(places.map((parent) => () => scan(parent)));
  return { threads, warnings };
}
