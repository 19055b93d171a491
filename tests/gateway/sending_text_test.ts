import assert from "node:assert/strict";
import { tagMentions, withEveryMention } from "../../gateway/markdown/mentions.ts";
import { splitMessage } from "../../gateway/markdown/split.ts";

const words = (length) => "lantern ".repeat(length).slice(0, length).trim();
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

Deno.test("a line that ends in a colon stays whole, with the start of what it introduces", () => {
  const leadIns = [
    "Do these steps:",
    "**Do these:**",
    "_Do these:_",
    "Do these:  ",
    "> Do these:",
    "手順は次の通り：",
    "## Plan\nDo these:",
  ];
  const introduced = [
    `FIRST ${words(300)}`,
    `FIRST ${words(185)}`,
    `FIRST${"灯".repeat(300)}`,
    `- FIRST ${words(250)}`,
    lines(30, (index) => `${index + 1}. ${index ? "next" : "FIRST"} step`),
    `\`\`\`js\nFIRST();\n${lines(40, () => "step();")}\n\`\`\``,
    `\`\`\`js\nFIRST();\n${lines(22, () => "step();")}\n\`\`\``,
    `> FIRST ${words(250)}`,
    `**FIRST ${words(180)}** and more`,
    `### Part one\nFIRST ${words(250)}`,
  ];
  for (const leadIn of leadIns) {
    for (const next of introduced) {
      for (const gap of ["\n", "\n\n", "\r\n\r\n"]) {
        for (const before of [0, 100, 170, 180, 190]) {
          const parts = splitMessage(`${words(before)}\n${leadIn}${gap}${next}`.trimStart(), 200);
          const part = parts.find((one) => one.includes("FIRST"));
          assert.ok(part.includes(leadIn), JSON.stringify(parts));
        }
      }
    }
  }
});

Deno.test("lead-ins give way where keeping them would do more harm", () => {
  const [, end] = splitMessage(`${words(180)} as follows:\n- one step and then another`, 200);
  assert.match(end, /as follows:\n- one step/, "a long one keeps its last words");
  const address = `https://example.com/${"a".repeat(175)}`;
  assert.deepEqual(splitMessage(`Here is the link:\n${address}`, 200), ["Here is the link:", address]);
  const form = lines(40, (index) => `Field number ${index}:`);
  assert.equal(splitMessage(`${form}\nThanks`, 200).join("\n"), `${form}\nThanks`, "labels are cut between lines");
  const code = lines(20, () => "    if ready:\n        go()");
  for (const part of splitMessage(`\`\`\`py\n${code}\n\`\`\``, 190)) assert.match(part, /go\(\)\n```$/);
});

const SAM = { kind: "users", id: "1", names: ["sam", "Sam (he/him)"] };
const LEE = { kind: "roles", id: "2", names: ["Sam Lee"] };

Deno.test("@name becomes a tag where it names the person, and nowhere else", () => {
  const tagged = [
    ["@sam, @SAM. (@sam) **@sam** @sam's", "<@1>, <@1>. (<@1>) **<@1>** <@1>'s"],
    ["@Sam Lee and @sam leeward", "<@&2> and <@1> leeward"],
    ["@Sam (he/him)!", "<@1>!"],
    ["请@sam看看", "请<@1>看看"],
  ];
  for (const [written, sent] of tagged) assert.equal(tagMentions(written, [SAM, LEE]), sent);
  const untouched = "sam @samuel @sam.lee @sam_2 @samé me@sam \\@sam `@sam` https://a.example/?u=@sam\n```\n@sam\n```";
  assert.equal(tagMentions(untouched, [SAM, LEE]), untouched);
});

Deno.test("a missing mention goes first, and breaks no formatting", () => {
  const cases = [
    ["hi <@!1> <@&2>", "hi <@!1> <@&2>"],
    ["hi <@&2> `<@1>`", "<@1> hi <@&2> `<@1>`"],
    ["# Title", "<@1> <@&2>\n# Title"],
    ["", "<@1> <@&2>"],
  ];
  for (const [written, sent] of cases) assert.equal(withEveryMention(written, [SAM, LEE, SAM]), sent);
});
