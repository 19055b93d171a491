import assert from "node:assert/strict";
import { allNamed, idIn, offerNearMatches } from "../../gateway/names/match.ts";
import { parseLink, parseMessageReference } from "../../gateway/protocol/links.ts";

const find = (typed, ...names) => allNamed(names.map((name) => ({ name })), typed, "#").map(({ name }) => name);

Deno.test("a name is found without its decoration", () => {
  const cases = {
    "#rules": [
      "📜・rules",
      "📜┃rules",
      "『📜』rules",
      "📜丨rules",
      "╭・rules・╮",
      "𝐫𝐮𝐥𝐞𝐬",
      "ʀᴜʟᴇꜱ",
      "1️⃣-rules",
      "ℹ️rules",
    ],
    '"Off Topic"': ["off-topic", "off_topic", "💬︱offtopic", "ｏｆｆ－ｔｏｐｉｃ"],
    "cafe": ["☕-café"],
    "雑談": ["💬｜雑談"],
    "📜 rules": ["📜・rules"],
    "v1.2": ["🚀-v1-2"],
  };
  for (const [typed, names] of Object.entries(cases)) assert.deepEqual(find(typed, ...names, "other"), names);
  assert.deepEqual(find("rules", "📜・rules", "rules"), ["rules"]);
});

Deno.test("what changes a name's meaning is not decoration", () => {
  const pairs = [["c", "c++"], ["c#", "c++"], ["v12", "v1.2"], ["🔴 team", "🔵-team"], ["🎉", "🎈"], ["カス", "ガス"]];
  for (const [typed, name] of [...pairs, ["rules", "rules-2"]]) assert.deepEqual(find(typed, name), [], typed);
});

Deno.test("near matches are typing mistakes first, then longer names", () => {
  const offer = (typed) =>
    offerNearMatches(["game-news", "📣・announcements", "news-old", "new", "art"], typed, (name) => [name], String);
  assert.equal(offer("#anouncements"), "Did you mean 📣・announcements? ");
  assert.equal(offer("news"), "Did you mean new or news-old or game-news? ");
  assert.equal(offer("music"), "");
});

Deno.test("IDs and links are taken in the forms that Discord and browsers copy", () => {
  const [guildId, parentId, channelId, messageId] = [1, 2, 3, 4].map((last) => `10000000000000000${last}`);
  assert.deepEqual(parseMessageReference(`${channelId}-${messageId}`), { channelId, messageId });
  for (const path of [channelId, `${parentId}/threads/${channelId}`]) {
    assert.deepEqual(parseLink(`discord.com/channels/${guildId}/${path}/${messageId}`), {
      guildId,
      channelId,
      messageId,
    });
  }
  assert.equal(parseLink(`notdiscord.com/channels/${guildId}/${channelId}`), undefined);
  assert.deepEqual([idIn(`#${channelId}`, "#"), idIn(`@${channelId}`, "#")], [channelId, undefined]);
});
