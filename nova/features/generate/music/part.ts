import { UNITS_PER_DOLLAR } from "../../../api/meter.ts";
import type { OpenPart } from "../jobs/part.ts";
import { openLibrary } from "../library/mod.ts";
import { SongStore } from "../library/store.ts";
import type { RightsOf } from "../library/tool.ts";
import { openPlayback } from "../playback/mod.ts";
import { whyNot } from "../settings/access.ts";
import type { Length } from "./brief.ts";
import { cardOf } from "./card.ts";
import { songCommand } from "./command.ts";
import { Drafts } from "./drafts.ts";
import { songJob } from "./song_job.ts";
import type { Songwriting } from "./songwriting.ts";
import { songTool } from "./tool.ts";

/** Making songs, and the libraries that keep them. */
export const open: OpenPart = (context, jobs) => {
  const { settings: { music: plan }, store, host, clock } = context;
  if (!plan) return {};
  const songs = new SongStore(store, host.folder, clock);
  const drafts = new Drafts(clock);
  context.on("userErase", (id) => drafts.drop(({ userId }) => userId === id));

  const job = songJob(context, plan, songs);
  const priceOf = (length: Length): string | undefined => {
    const price = context.meter.estimate(job.estimate({ length }, () => false), { items: 1 });
    return price ? `$${(price / UNITS_PER_DOLLAR).toFixed(2)}` : undefined;
  };
  const writing: Songwriting = {
    context,
    drafts,
    starter: jobs.define(job),
    cardFor: (draft, { kind }) => cardOf(draft, (length) => kind === "owner" ? priceOf(length) : undefined),
  };
  const rightsOf: RightsOf = (actor) => ({
    refusal: whyNot(context, actor, "music"),
    mayCurate: !whyNot(context, actor, "curate"),
  });
  const library = openLibrary(context, songs, rightsOf, openPlayback(context, songs));
  return { commands: [songCommand(writing), ...library.commands], tools: [songTool(writing), ...library.tools] };
};
