import { indexTerms } from "../../../../archive/ranking/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import { isOwner } from "../../../api/actor.ts";
import type { Command, CommandCall, Reply } from "../../../api/command.ts";
import type { MemoryContext } from "../api/part.ts";
import { facet } from "../log/facets.ts";
import type { Log } from "../log/log.ts";
import { LogIndex } from "../log/log_index.ts";
import { describeFound } from "../recall/listing.ts";
import { expose } from "../recall/passages.ts";
import type { Eraser } from "./eraser.ts";

const MAX_LISTED = 4;
const MAX_OFFERED = 500;

/**
 * For `forget <words>`: lists the owner's entries that have all of those words, with buttons that erase them.
 * In a server's channel, where others see the list, it looks only at what was posted in that channel.
 */
export function offerToErase(context: MemoryContext, log: Log, call: CommandCall, words: string[]): Reply | undefined {
  const { actor, channelId = "", guildId } = call;
  const terms = words.map(indexTerms).filter(Boolean);
  if (terms.length === 0) return undefined;
  const facets = [facet("by", actor.id), ...guildId ? [facet("in", channelId), facet("is", "posted")] : []];
  const allOf = (tokens: string[]): string => tokens.map((token) => `"${token}"`).join(" AND ");
  const ids = new LogIndex(context.store.database, { facets: allOf(facets) })
    .find({ match: allOf(terms), limit: MAX_OFFERED });
  if (ids.length === 0) return undefined;

  const listed = log.entries(ids.slice(0, MAX_LISTED));
  if (!guildId) { for (const entry of listed) expose({ entry }, actor.id, context.conversations.directExposure); }
  const count = ids.length === MAX_OFFERED ? `${MAX_OFFERED} or more` : `${ids.length}`;
  const heading = ids.length === 1
    ? "One exchange in my log has those words:"
    : `${count} exchanges in my log have those words${ids.length > MAX_LISTED ? ". These are the latest" : ""}:`;
  const erase = (label: string, chosen: number[]) => ({ label, command: "erase-entries", value: chosen.join() });
  const number = (index: number): string => ids.length > 1 ? `**${index + 1}** · ` : "";
  return {
    text: [
      heading,
      ...listed.map((entry, index) => number(index) + describeFound({ entry }, words.join(" "), actor.id)),
    ].join("\n"),
    buttons: ids.length === 1
      ? [erase("Erase it", ids)]
      : [...listed.map(({ id }, index) => erase(`Erase ${index + 1}`, [id])), erase(`Erase all ${ids.length}`, ids)],
  };
}

/** What those buttons and the dashboard run. Its value is the entries' IDs, with commas between them. */
export function eraseCommand(context: MemoryContext, log: Log, eraser: Eraser): Command {
  return {
    name: "erase-entries",
    description: "Erase exchanges from the log",
    surfaces: [],
    usage: "forget <words>",
    anywhere: true,
    run({ value, actor }) {
      const entries = log.entries(value.split(",").map(Number)).filter(({ personId }) => personId === actor.id);
      if (entries.length === 0) throw new UserError("That is no longer in my log.");
      eraser.erase(entries);
      // Any of the owner's agent sessions may have recalled them.
      context.conversations.refresh(({ actor }) => isOwner(actor));
      const erased = entries.length === 1 ? "Erased that exchange" : `Erased ${entries.length} exchanges`;
      return { text: `${erased} from my log. The messages stay in Discord until you delete them.` };
    },
  };
}
