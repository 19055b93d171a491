// Links that are written without `https://`. No test here opens one: the web helper's stand-in only echoes.
import assert from "node:assert/strict";
import { addressOf } from "../../nova/core/access/bare_links.ts";
import { ConversationExposure } from "../../nova/core/access/exposure.ts";
import { calling, setStage, started } from "../support/nova.ts";

function isKnownAfter(words, link) {
  const exposure = new ConversationExposure("1");
  exposure.learnLinksInWords([words]);
  return exposure.isKnownLink(addressOf(link));
}

Deno.test("a link without a scheme counts as written", () => {
  const cases = [
    ["look at example.com/page", "https://example.com/page"],
    ["look at example.com/page", "example.com/page"],
    ["is example.com/page?a=1&b=2 any good?", "https://example.com/page?a=1&b=2"],
    ["Example.com/Page is down", "https://example.com/Page"],
    ["what is example.com?", "https://example.com/"],
    ["(see example.co.uk/a_(b)).", "https://example.co.uk/a_(b)"],
    ["**example.org**, then", "https://example.org"],
    ['"example.org/a" or `example.org/b`', "https://example.org/b"],
    ["[this](example.com/page)", "https://example.com/page"],
    ["example.com:8443/page", "https://example.com:8443/page"],
    ["看看example.com/page。", "https://example.com/page"],
    ["bücher.example.de/neu", "https://bücher.example.de/neu"],
    ["example.rs/serde", "https://example.rs/serde"],
    ["www.example.md", "https://www.example.md"],
    ["https://example.com/page", "example.com/page"],
  ];
  assert.deepEqual(cases.filter(([words, link]) => !isKnownAfter(words, link)), []);
});

Deno.test("no other link counts as written along with it", () => {
  const links = [
    "example.com",
    "example.com/pag",
    "example.com/page/secret",
    "example.com/page?secret",
    "example.com/page#secret",
    "example.com/PAGE",
    "https://eXaMpLe.com/page",
    "example.com/page/../secret",
    "secret.example.com/page",
    "www.example.com/page",
    "ample.com/page",
    "example.com.example.net/page",
    "secret@example.com/page",
    "example.com:81/page",
    "http://example.com/page",
    "//example.com/page",
  ];
  assert.deepEqual(links.filter((link) => isKnownAfter("look at example.com/page", link)), []);
});

Deno.test("a file's name, an e-mail address or a part of something else is no link", () => {
  const cases = [
    ...["notes.md", "README.MD", "main.py", "lib.rs", "setup.sh", "photos.zip", "report.pdf", "index.js", "v1.2"]
      .map((name) => [`open ${name}.`, name]),
    ["main.py:12 fails", "main.py:12"],
    ["console.log/error", "console.log/error"],
    ["mail sam@example.com", "example.com"],
    ["mail sam@example.com", "sam@example.com"],
    ["mail sam.io@example.com", "sam.io"],
    ["@example.com wrote", "example.com"],
    ["docs.example.com/a", "example.com/a"],
    ["my_example.com", "example.com"],
    ["/srv/example.com/a", "example.com/a"],
    ["https://example.net/?to=example.com/a", "example.com/a"],
    ["ftp://example.com/a", "example.com/a"],
    ["example.com.txt", "example.com"],
  ];
  assert.deepEqual(cases.filter(([words, link]) => isKnownAfter(words, link)), []);
});

Deno.test("of what is read in Discord, only the text of other people's messages has such links", () => {
  const exposure = new ConversationExposure("1");
  exposure.learnLinks([
    { author: { id: "2", username: "name.example.com" }, content: "example.com/theirs" },
    { author: { id: "2" }, content: "", attachments: [{ filename: "file.example.com" }] },
    { author: { id: "1" }, content: "example.com/own" },
  ]);
  const links = ["example.com/theirs", "name.example.com", "file.example.com", "example.com/own"];
  assert.deepEqual(links.filter((link) => exposure.isKnownLink(addressOf(link))), ["example.com/theirs"]);
});

async function openWithPages(options) {
  const standIns = { web: (url) => ({ url, text: `Opened ${url}` }) };
  return started(Object.assign(await setStage(options), { standIns }));
}

Deno.test("Ask Nova can open a link of the message that it is about, unless Nova wrote that", async () => {
  await using nova = await openWithPages();
  const resultFor = async (author, url) => {
    nova.model.script = calling(["web_read_link", { url }]);
    await (await nova.general.post(author, `see ${url}`).choose(nova.owner, nova.bot, "Ask Nova").submit("")).reply;
    await nova.idle();
    return nova.last().toolResults[0];
  };
  assert.match(await resultFor(nova.alice, "example.com/theirs"), /Opened https:\/\/example.com\/theirs/);
  assert.match(await resultFor(nova.bot, "example.com/own"), /Only a link that appeared/);
});

Deno.test("the model opens the owner's link and not its own, before and after a restart", async () => {
  await using nova = await openWithPages({ script: () => "Try example.com/mine" });
  await nova.reply("look at example.com/page");
  nova.model.script = calling(...["example.com/page", "example.com/mine"].map((url) => ["web_read_link", { url }]));
  for (const restarts of [false, true]) {
    if (restarts) await nova.restart();
    await nova.reply("open them");
    assert.match(
      nova.last().toolResults.join("\n"),
      /Opened https:\/\/example.com\/page.*\n.*Only a link that appeared/,
    );
  }
});
