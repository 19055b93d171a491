import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { idAt } from "../../gateway/protocol/snowflake.ts";
import { MentionNames } from "../../gateway/text/names.ts";
import { wallClock } from "../../gateway/time/time.ts";
import { Transcript } from "../../mcp/views/transcript.ts";
import { check, id, minute, soup, timeZone } from "../support/properties.ts";

const BREAKS = ["\r\n", ..."\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"];
const ANY_BREAK = new RegExp(BREAKS.join("|"));
const PIECES = [
  ...BREAKS,
  ..." :#`[]~a👍",
  "$&",
  "alice",
  "alice~2",
  "[bot]",
  "__proto__",
  " re 1",
  "# 2026-01-01",
  "123456789012345678 12:00 alice: ",
];
const text = soup(PIECES);
const TAGS = ["<t:999999999999>", "<t:-999999999999:R>", "<t:0>", "<@123456789012345678>", "<:a:123456789012345678>"];

const message = (content, more = {}) =>
  fc.record({
    id: minute.map(idAt),
    channel_id: fc.constantFrom("1", "2"),
    type: fc.constant(0),
    author: fc.record({
      id: fc.constantFrom("7", "8", "9"),
      username: fc.oneof(fc.constantFrom("alice", "alice_", "alice "), text.filter(Boolean)),
      bot: fc.boolean(),
    }),
    webhook_id: fc.option(id, { nil: undefined }),
    content,
    embeds: fc.constant([]),
    attachments: fc.constant([]),
    ...more,
  });

const few = (fields) => fc.array(fc.record(fields), { maxLength: 2 });
const carriers = {
  embeds: few({
    title: text,
    description: text,
    fields: few({ name: text, value: text }),
    footer: fc.record({ text }),
  }),
  attachments: few({ id, filename: text, description: text, size: fc.nat() }),
  components: few({ type: fc.constant(17), components: few({ type: fc.constant(10), content: text }) }),
  sticker_items: few({ name: text }),
};
const rich = message(soup([...PIECES, ...TAGS]), {
  ...carriers,
  type: fc.constantFrom(0, 4, 6, 19, 21, 999),
  message_snapshots: few({ message: fc.record({ content: text, ...carriers }) }),
});

/** As a reader would: a line that is not indented is a heading, or starts a message. */
function readBack(transcript) {
  const messages = [];
  let heading;
  for (const line of transcript.split(ANY_BREAK)) {
    if (line.startsWith("  ")) messages.at(-1).text += `\n${line.slice(2)}`;
    else if (line.startsWith("# ")) heading = /^# (?<date>\S+)(?: in (?<channelId>\d+))?/.exec(line).groups;
    else {messages.push({
        ...heading,
        .../^(?<id>\d+) (?<time>\d\d:\d\d) (?<label>[^\s:]+): (?<text>.*)$/.exec(line).groups,
      });}
  }
  return messages;
}

Deno.test("a transcript reads back as its messages: ID, time, channel, author and text", () =>
  check(fc.array(message(text), { minLength: 1 }), timeZone, text, (messages, zone, channelName) => {
    const transcript = new Transcript(new MentionNames(zone));
    const written = transcript.write(messages, { channelName: () => channelName });
    const { authors } = JSON.parse(JSON.stringify(transcript.legend(messages)));
    assert.deepEqual(
      readBack(written).map(({ label, ...rest }) => ({ ...rest, authorId: authors[label].split(" ")[0] })),
      messages.map(({ id, channel_id, author, content }) => ({
        id,
        ...wallClock(Number(BigInt(id) >> 22n) + Date.UTC(2015, 0), zone),
        channelId: channel_id,
        authorId: author.id,
        text: content.split(ANY_BREAK).join("\n"),
      })),
    );
  }));

Deno.test("no part of a message can start a line, whole or shortened", () =>
  check(
    fc.array(rich, { minLength: 1, maxLength: 3 }),
    timeZone,
    fc.option(fc.nat(80), { nil: undefined }),
    (messages, zone, maxLength) => {
      const written = new Transcript(new MentionNames(zone)).write(messages, { maxLength });
      assert.deepEqual(readBack(written).map(({ id }) => id), messages.map(({ id }) => id));
      assert.ok(written.isWellFormed());
    },
  ));

Deno.test("every text that a message carries is in its transcript", () =>
  check(rich, (original) => {
    const marks = [];
    const marked = JSON.parse(JSON.stringify(original), (key, value) => {
      if (!/^(content|title|description|name|value|text|filename)$/.test(key)) return value;
      marks.push(`«${marks.length}»`);
      return value + marks.at(-1);
    });
    const written = new Transcript(new MentionNames("UTC")).write([marked]);
    assert.deepEqual(marks.filter((mark) => !written.includes(mark)), []);
  }));
