import { isWanted } from "../../archive/archive.ts";
import { packBlocks } from "../../archive/block_packer.ts";
import { Eraser } from "../../archive/eraser.ts";
import { ArchiveFile, withArchiveErrors } from "../../archive/file.ts";
import { ForgottenIds } from "../../archive/forgotten.ts";
import { cutoffOf, END } from "../../archive/span.ts";
import { Sync, type SyncProgress } from "../../archive/sync.ts";
import { ArchiveWriter } from "../../archive/writer.ts";
import { asDiscordError, DiscordError, ignoreFailure } from "../../gateway/protocol/errors.ts";
import { REQUESTS_AT_ONCE } from "../../gateway/rest/rate_limiter.ts";
import type { Configuration } from "../../host/configuration.ts";
import { archiveFolder } from "../../host/folders.ts";
import { UserError } from "../../host/user_error.ts";
import type { ArchiveTask } from "./command.ts";
import { chooseServers, connect, counted, readTimeFlag } from "./flags.ts";
import { drawProgress } from "./progress.ts";

/** From about this many erased messages on, rewriting the archive is quicker than erasing each one. */
const REWRITE_THRESHOLD = 20_000;
const PAGES_AT_ONCE = 40;
const BAR_WIDTH = 24;
const FAILURES_SHOWN = 5;

/** `archive sync`: erases what has expired or is not wanted, then fetches what the archive lacks. */
export async function sync(task: ArchiveTask, configuration: Configuration): Promise<void> {
  const { settings, guildIds } = chooseServers(configuration, task.server);
  const recheck = readTimeFlag("recheck", task.recheck, configuration) ?? END;
  const folder = archiveFolder(configuration.folders);
  console.log(`Discord's terms require encryption at rest, so ${folder} must be on an encrypted disk.`);
  using file = ArchiveFile.forWriting(folder);
  const discord = connect(configuration);
  const writer = new ArchiveWriter(file, settings);
  const eraser = new Eraser(file, REWRITE_THRESHOLD);
  withArchiveErrors(() => new ForgottenIds(folder, "places").clear());
  await eraser.channels((channelId, guildId) => !isWanted(settings, guildId, channelId));
  // Make one request to learn Discord's time, so that a wrong local clock expires nothing early.
  await discord.bots()[0]?.cached.application().catch(ignoreFailure);
  await eraser.expired(cutoffOf(settings));

  const failures: string[] = [];
  for (const guildId of guildIds) {
    const options = {
      discord,
      writer,
      eraser,
      settings,
      guildId,
      atOnce: REQUESTS_AT_ONCE,
      pagesAtOnce: PAGES_AT_ONCE,
    };
    const outcome = await new Sync({
      ...options,
      recheckFrom: () => recheck,
      checksImportedFrom: recheck,
      onProgress: drawBar,
    }).run()
      .catch(asDiscordError).finally(() => drawProgress(""));
    if (outcome instanceof DiscordError) {
      failures.push(outcome.message);
      continue;
    }
    const { view, fetched, placesDone, remarks } = outcome;
    if (view) {
      console.log(
        `${view.first.guild.name}: ${counted(fetched, "message")} fetched, ${placesDone} channels and threads current.`,
      );
    }
    for (const remark of remarks) console.log(remark);
    failures.push(...outcome.failures);
  }
  if (eraser.hasRemnants) {
    drawProgress("Writing the file anew, without what was erased…");
    eraser.remnants();
    drawProgress("");
  }
  await packBlocks(file);
  file.flush();
  if (eraser.count > 0) {
    console.log(`Erased ${counted(eraser.count, "message")}: expired, or no longer named or readable.`);
  }
  if (failures.length === 0) return;
  const more = failures.length > FAILURES_SHOWN ? [`And ${failures.length - FAILURES_SHOWN} more.`] : [];
  throw new UserError(
    [...failures.slice(0, FAILURES_SHOWN), ...more, "What was fetched is kept, and the next sync goes on from there."]
      .join("\n"),
  );
}

function drawBar({ places, placesDone, fetched }: SyncProgress): void {
  const bar = "█".repeat(Math.floor(BAR_WIDTH * placesDone / (places || 1))).padEnd(BAR_WIDTH, "░");
  drawProgress(`${bar} ${placesDone}/${places} channels and threads, ${counted(fetched, "message")}`);
}
