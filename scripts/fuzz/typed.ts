// Parsers of what people and models write in messages.
import assert from "node:assert/strict";
import { jsx } from "hono/jsx";
import { plainCommands } from "../../agents/driver/plain_commands.ts";
import { readQuestion } from "../../archive/ranking/question.ts";
import { readQuery } from "../../archive/words.ts";
import { markdown } from "../../cli/archive/export/page/markdown.tsx";
import { readCursor, writeCursor } from "../../gateway/activity/catch_up.ts";
import { maskCode } from "../../gateway/markdown/code.ts";
import { toDiscordMarkdown } from "../../gateway/markdown/convert.ts";
import { splitMessage } from "../../gateway/markdown/split.ts";
import { patternSpans } from "../../gateway/moderation/automod_pattern.ts";
import { withoutDecoration } from "../../gateway/names/decoration.ts";
import { linkTo, parseLink } from "../../gateway/protocol/links.ts";
import { MentionNames } from "../../gateway/text/names.ts";
import { readEvery, readWhen } from "../../gateway/time/future/parse_time.ts";
import { readTime } from "../../gateway/time/time.ts";
import { asPlainText, splitForSpeech } from "../../media/speech_text.ts";
import { readOperation } from "../../nova/api/operation.ts";
import { bareLinksIn } from "../../nova/core/access/bare_links.ts";
import { parseCommand } from "../../nova/core/commands/parse_command.ts";
import { readChoice } from "../../nova/core/models/read_choice.ts";
import { readQuietHours } from "../../nova/core/preferences/read_quiet_hours.ts";
import { readTimeZone } from "../../nova/core/preferences/read_time_zone.ts";
import { ParagraphSplitter } from "../../nova/core/turns/paragraph_splitter.ts";
import { readAddress } from "../../nova/features/coding/landing/remote.ts";
import { readList, writeItem } from "../../nova/features/community/setting_lists.ts";
import { parseRename, parseSave } from "../../nova/features/generate/library/typed_words.ts";
import * as github from "../../nova/features/github/api/link.ts";
import { splitWhen } from "../../nova/features/schedules/commands/split_when.ts";
import { channelToPostIn, splitChannel } from "../../nova/features/schedules/definition/destination.ts";
import { formatCredits, parseCredits } from "../../nova/features/service/ledger/credits.ts";
import { readAmount } from "../../nova/features/spending/settings.ts";
import { readPeriod } from "../../nova/features/usage/period.ts";
import { readRequest } from "../../nova/features/usage/request.ts";
import { readAloud } from "../../nova/features/voice_replies/read_aloud.ts";
import { forTheEar } from "../../nova/features/voice/answering/for_the_ear.ts";
import { wholeSentences } from "../../nova/features/voice/answering/sentences.ts";
import { commandIn } from "../../nova/features/voice/phrases/commands.ts";
import { readPhrases } from "../../nova/features/voice/phrases/list.ts";
import { PHRASE_KEYS } from "../../nova/features/voice/phrases/settings.ts";
import { requestIn } from "../../nova/features/voice/phrases/wake.ts";
import { TYPED_COMMANDS } from "../../tests/support/commands.ts";

/** The night before the clocks change. */
const clock = { now: Date.UTC(2027, 2, 27, 22, 30), timeZone: "Europe/Berlin" };
const ID = "529448671641600013";
const PHRASES = Object.fromEntries(Object.entries(PHRASE_KEYS).map(([key, schema]) => [key, schema.parse(undefined)]));
const MARKDOWN = [
  "#### Plan 灯\n\n- [ ] **one 水** and ||two||\n- ~~three~~ `灯`\n\n> quoted 水\n\n---\nDone. Dr. No left!",
  "| a | 灯 |\n|---|--:|\n| 1 | 水 |\n\n```js\nlet a = '灯';\n```\n![水](https://a.example/b_c) [^1]\n\n[^1]: note",
  `1. <@${ID}> <#${ID}> <@&${ID}> <:wave:${ID}> </ask:${ID}> <t:1800000000:R> <t:1800000000:f>\n~~~md\n水\n~~~\n>>> __灯__`,
];
const SONGS = ["Back to the Server", "Lamp oil"].map((name) => ({ id: crypto.randomUUID(), name }));
const letters = (text) => text.replace(/[^灯水]/g, "");
const unspaced = (text) => text.replace(/\s/g, "");

/** A parser whose `check` runs on what it accepts. */
export const parser = (limit, samples, parse, check) => ({
  limit,
  samples,
  async read(text) {
    const value = await parse(text);
    if (value !== undefined) await check?.(value, text);
    return value;
  },
});

export const TYPED = {
  past_time: parser(
    300,
    ["2026-01-31T09:30:00+01:00", "3 days ago", "yesterday 5pm", "last friday", "2h", "March 3", "last month"],
    (text) => readTime(text, clock),
    (at) => assert.ok(!Number.isNaN(new Date(at).getTime()), `${at}`),
  ),
  future_time: parser(
    200,
    [
      "in 1h 20 minutes",
      "tomorrow at 2:30 am",
      "next friday 5pm UTC+2",
      "2027-10-31 02:30",
      "end of the month",
      "the 3rd of May at half past nine",
      "Tue, 4 May 2027 14:30:00 +0200",
      "noon Asia/Tokyo",
    ],
    (text) => readWhen(text, "when", clock),
    (at) => assert.ok(Number.isInteger(at) && at > clock.now, `${at}`),
  ),
  how_often: parser(
    200,
    ["30m", "2 hours", "weekday", "mon-thu", "other Friday", "day at 9 and 17", "first Monday", "month on the 31st"],
    readEvery,
    (rule) => assert.doesNotMatch(JSON.stringify(rule), /null/),
  ),
  reminder: parser(
    6000,
    ["me tomorrow at 9 to call Sam", "water the plants every other day at 6pm until May 3", "in 2h “stand up” 3 times"],
    (text) => splitWhen(text, clock),
  ),
  period: parser(
    300,
    ["today", "last week", "30 days", "March 2026", "all", "2026-03-01 to 2026-03-15", "since monday", "2026-02"],
    (text) => readPeriod(text, clock),
    ({ from, to }) => assert.ok(/^\d{4}-\d\d-\d\d$/.test(from) && from <= to && to <= "2027-03-27", `${from} ${to}`),
  ),
  usage_request: parser(4000, ["last week by model as csv", "per day, March 2026?"], readRequest),
  destination: parser(
    6000,
    [`in <#${ID}> say hello`, "post the news in #general.", "tell me what happened in #news"],
    (text) => channelToPostIn(splitChannel(text).rest) ?? null,
  ),
  song_words: parser(
    4000,
    ["lamp oil as “Night” to the server", "Back to the Server -> Dawn", "it as tea"],
    (text) => [parseSave(text, SONGS), parseRename(text, SONGS)],
  ),
  setting_list: parser(
    6000,
    ['a, "b, ""c""";“d”\n灯、水', '["one", "two"]'],
    readList,
    (items) => assert.deepEqual(readList(items.map(writeItem).join(", ")), items),
  ),
  decorated_name: parser(
    200,
    ["📜・rules", "𝐆𝐞𝐧𝐞𝐫𝐚𝐥 ┃ ᴄʜᴀᴛ", "c++ v1.2 café"],
    withoutDecoration,
    (name) => assert.doesNotMatch(name, /\s/),
  ),
  bare_links: parser(
    16_000,
    ["See (docs.example.com/a?b=1), notes.md and [c](www.example.org:8080/#d).", "灯example.jp。"],
    bareLinksIn,
    (links) => assert.ok(links.every((link) => /^https:\/\/\S+$/.test(link)), `${links}`),
  ),
  quiet_hours: parser(300, ["22:00-07:00", "10pm to 7 in the morning", "from midnight until 6.30am"], readQuietHours),
  time_zone: parser(300, ["Europe/Berlin", "new york", "UTC"], readTimeZone),
  search: parser(
    2000,
    ['what did Sam say about "lamp oil" last week?', "灯 deploy* -failed in March 2026", "3 days ago on 2026-03-01"],
    (text) => [readQuestion(text, clock), readQuery(text)],
  ),
  command: parser(
    4000,
    [...TYPED_COMMANDS.filter(({ surfaces }) => surfaces.includes("text")).map(({ name }) => `/nova ${name}`)]
      .concat("remember: lunch at 1", "nova, status please", '/nova remind when: "in 2h" text: tea'),
    (text) => parseCommand(text, TYPED_COMMANDS, { isForNova: true }),
    ({ command, mistyped }) => assert.ok(TYPED_COMMANDS.includes(command) || typeof mistyped === "string"),
  ),
  operation: parser(
    6000,
    ['add ```json\n{"id": "a1", "every": "1h", "words": ["x"]}\n```', "cancel `a1` please", 'add {"id":1,}'],
    (value) => readOperation({ value, fields: {} }, ["add", "stop"]),
  ),
  model_choice: parser(300, ["Can you switch to haiku?", "use opus please", "B"], readChoice),
  markdown: parser(16_000, MARKDOWN, toDiscordMarkdown, (converted, text) => {
    // A table's headings are repeated.
    assert.ok(letters(converted).length >= letters(text).length, converted);
    assert.equal(maskCode(text).length, text.length);
  }),
  split: parser(16_000, [...MARKDOWN, MARKDOWN.join("\n")], (text) => splitMessage(text, 100), (parts, text) => {
    for (const part of parts) assert.ok(part.length <= 100 && part.isWellFormed(), part);
    // A code block's language is repeated.
    assert.ok(letters(parts.join("")).length >= letters(text).length);
  }),
  exported_markdown: parser(
    6000,
    [...MARKDOWN, '<script>灯</script> [a](javascript:b) <https://a.example/"c> ***d***'],
    (text) => `${jsx("div", {}, markdown(text, { readTag: (tag) => tag }))}`,
    (html, text) => {
      assert.doesNotMatch(html, /<script|<a [^>]*href="(?!https?:)/);
      assert.ok(letters(html).length >= letters(text).length || text.includes("]("), html);
    },
  ),
  paragraphs: parser(16_000, MARKDOWN, (text) => {
    const splitter = new ParagraphSplitter();
    return [...(text.match(/[^]{1,7}/gu) ?? []).flatMap((delta) => splitter.add(delta)), ...splitter.end()];
  }, (pieces, text) => assert.equal(unspaced(pieces.join("")), unspaced(text))),
  tags: parser(
    6000,
    MARKDOWN,
    (content) => new MentionNames("UTC").read({ type: 0, content, embeds: [], attachments: [] }) ?? null,
  ),
  speech: parser(16_000, MARKDOWN, wholeSentences, (sentences, text) => {
    assert.ok(text.startsWith(sentences.join("")));
    readAloud(text, clock.timeZone);
    const plain = asPlainText(forTheEar(text, { ...clock, nameOf: () => "Sam" }).text, "fish");
    for (const part of splitForSpeech(plain)) assert.ok(part.length <= 600 && part.isWellFormed(), part);
  }),
  phrase_list: parser(
    4000,
    ["[hey nova] [nova, you around?]", '["hi there", "it’s me"]', "one, two; 灯、水", "a, b\nc"],
    readPhrases,
    (phrases) => assert.ok(phrases.every(Boolean) && new Set(phrases).size === phrases.length),
  ),
  spoken: parser(
    4000,
    ["Hey Nova, what's 2 + 2?", "Um, what time is it, Nova?", "Nova, stop talking please.", "Never mind."],
    (text) => requestIn(text, PHRASES.wakePhrases) ?? commandIn(text, PHRASES),
  ),
  dollars: parser(
    100,
    ["$2.50", "1,000.5 USD", "1.000,50", "50 cents", "0"],
    readAmount,
    (amount) => assert.equal(readAmount(amount / 100_000), amount),
  ),
  credits: parser(
    100,
    ["5,000", "-12.5", "+1 credit", "999999999999.999"],
    parseCredits,
    (amount) => assert.equal(parseCredits(formatCredits(amount)), amount),
  ),
  shell: parser(
    10_000,
    [`npm test -- 'a b' && git commit -m "x \\"y\\"" | wc -l; ls a=b`],
    plainCommands,
    (all, text) => {
      const bare = text.replace(/'[^']*'|"(?:[^"\\$`]|\\")*"/g, "").replace(/&&/g, ";");
      assert.doesNotMatch(bare, /[$`<>(){}*?~!#&\\\n\r'"[\]]/);
      const quoted = all.map((words) => words.map((word) => `'${word.replaceAll("'", `'"'"'`)}'`).join(" ")).join(";");
      if (quoted.length <= 10_000) assert.deepEqual(plainCommands(quoted), all);
    },
  ),
  link: parser(300, [linkTo(ID, ID, ID), `<https://ptb.discord.com/channels/${ID}/${ID}>`], parseLink, (link) => {
    if (link.guildId && link.channelId) {
      assert.equal(parseLink(linkTo(link.guildId, link.channelId, link.messageId)).messageId, link.messageId);
    }
  }),
  cursor: parser(
    2000,
    [writeCursor(new Map([[ID, ID]]))],
    readCursor,
    (cursor) => assert.deepEqual([...cursor].flat().filter((id) => !/^\d+$/.test(id)), []),
  ),
  github_link: parser(
    2000,
    ["a/b", "git@github.com:a/b.git", "github.com/a/b/pull/12#issuecomment-3", "github.com/a/b/blob/v1/c%20d.ts#L1-L9"],
    (text) => github.parseLink(github.addressOf(text)),
  ),
  git_remote: parser(
    2000,
    ["git@a.example:b/c.git", "https://me:SECRET@a.example/b/c", "ssh://git@a.example:22/b", "/srv/b.git"],
    readAddress,
    ({ web }) => assert.ok(!web?.password),
  ),
  automod_pattern: parser(
    260,
    ["(?i)b[a4]{1,3}d\\b", "^\\p{L}+\\s(?P<n>\\w|\\d)*$", "[[:alpha:]\\x{41}]\\u0041?"],
    (pattern) => patternSpans(pattern, "A b4d 灯 👍"),
    (spans) => assert.ok(spans.every(([start, end]) => start <= end && end <= 10)),
  ),
};
