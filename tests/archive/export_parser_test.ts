import assert from "node:assert/strict";
import { ExportParser } from "../../archive/import/export_parser.ts";

const TEXTS = ["plum", 'a "quote" \\', "\n    }", "café 🍑 日本", "},{", ""];
const messages = TEXTS.map((content, id) => ({ id, content, author: { roles: [{ id }] }, embeds: [{}] }));
const whole = { guild: { id: "1" }, other: [{ a: 1 }, { a: 2 }], messages, after: [{ a: 3 }], messageCount: 6 };
const indented = JSON.stringify(whole, null, 2);
const encode = (text) => new TextEncoder().encode(text);

function parse(bytes, size) {
  const parser = new ExportParser();
  try {
    for (let at = 0; at < bytes.length; at += size) parser.write(bytes.subarray(at, at + size));
  } catch {
    return { damagedAfter: parser.messages.length };
  }
  return { messages: parser.messages, fields: parser.fields, isEnded: parser.isEnded };
}

const LAYOUTS = {
  "as DiscordChatExporter writes it": indented,
  "with Windows line ends": indented.replaceAll("\n", "\r\n"),
  "with no list after its messages": JSON.stringify({ ...whole, other: undefined, after: undefined }, null, 2),
  "indented by one, so that a role ends as a message would": JSON.stringify(whole, null, 1),
  "indented by four": JSON.stringify(whole, null, 4),
  "on one line": JSON.stringify(whole),
};

for (const [layout, text] of Object.entries(LAYOUTS)) {
  Deno.test(`an export ${layout} is read the same in chunks of any size`, () => {
    for (const size of [5, 333, 450, 700, 100_000]) {
      assert.deepEqual(parse(encode(text), size), {
        messages,
        fields: { guild: whole.guild, messageCount: 6 },
        isEnded: true,
      });
    }
  });
}

Deno.test("damage inside a run of messages is placed as the streaming parser places it", () => {
  const text = JSON.stringify({ messages }, null, 2);
  const notUtf8 = encode(text).map((byte) => byte === 0xc3 ? 0xff : byte);
  for (const bytes of [encode(text.replace('"id": 3,', '"id": 3,,')), notUtf8]) {
    assert.deepEqual([parse(bytes, 100_000), parse(bytes, 5)], Array(2).fill({ damagedAfter: 3 }));
  }
});
