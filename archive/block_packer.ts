import { setImmediate } from "node:timers/promises";
import { type BlockEntry, packBlock } from "./blocks.ts";
import type { ArchiveFile } from "./file.ts";
import { REACTION_COUNT } from "./queries.ts";
import { END, type Span } from "./span.ts";

/** Messages in a block. Packing one takes about ten milliseconds, and other writers wait meanwhile. */
const BLOCK_SIZE = 4096;

/**
 * Makes a block for every span of messages that has none, but for the newest, which are too few to fill one. It may be
 * stopped at any point, and run beside other writers.
 */
export async function packBlocks(file: ArchiveFile, size = BLOCK_SIZE): Promise<void> {
  for (let from = 0n; nextGap(file, from, size); await setImmediate()) {
    from = file.atomically(() => {
      // Looked for again, now that no other writer can change it.
      const gap = nextGap(file, from, size);
      return gap ? packStart(file, gap, size) : END;
    });
  }
}

/** The first span from this ID on that is due a block. */
function nextGap(file: ArchiveFile, start: bigint, size: number): Span | undefined {
  let from = start;
  const sql = "SELECT from_id, until_id FROM blocks WHERE until_id > ? ORDER BY until_id LIMIT 1";
  for (let block; (block = file.get<{ from_id: bigint; until_id: bigint }>(sql, from)); from = block.until_id) {
    if (block.from_id > from) return { from, until: block.from_id };
  }
  return idAfter(file, { from, until: END }, size) === undefined ? undefined : { from, until: END };
}

/** Packs the oldest messages of a gap, and returns the ID at which the rest begins. */
function packStart(file: ArchiveFile, gap: Span, size: number): bigint {
  // A block that has gained a message is packed whole again, or each such message would leave a tiny block behind.
  const isWhole = gap.until < END && idAfter(file, gap, 2 * size) === undefined;
  const span = { from: gap.from, until: isWhole ? gap.until : idAfter(file, gap, size) ?? gap.until };
  const entries = file.all<BlockEntry>(
    `SELECT id, substr(tokens, instr(tokens, '§')) AS facets, ${REACTION_COUNT} AS reactionCount
    FROM messages WHERE id >= ? AND id < ? ORDER BY id`,
    span.from,
    span.until,
  );
  if (entries.length === 0) {
    file.run("UPDATE blocks SET from_id = ? WHERE from_id = ?", span.from, span.until);
  } else {
    const { places, authors, messages } = packBlock(span, entries);
    file.run("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", span.until, span.from, places, authors, messages);
  }
  return span.until;
}

/** The ID of the message that follows the first `count` of a span. */
function idAfter(file: ArchiveFile, { from, until }: Span, count: number): bigint | undefined {
  const sql = "SELECT id FROM messages WHERE id >= ? AND id < ? ORDER BY id LIMIT 1 OFFSET ?";
  return file.get<{ id: bigint }>(sql, from, until, count)?.id;
}
