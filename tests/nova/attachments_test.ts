import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { openNova, said, texts, turnOf } from "../support/nova.ts";
import { pdf } from "../support/pdf.ts";

const picture = (name) => ({ name, bytes: png(8, 8) });

Deno.test("files of the request, its parent and its forwards reach the model, and older ones do not", async () => {
  await using nova = await openNova({ script: () => "Seen." });
  const { discord, dm, general, owner, alice, bot, model } = nova;
  const last = () => model.requests.at(-1);
  dm.post(bot, "-# old", { files: [picture("old.png")] });
  await nova.ask(dm, "", { files: [picture("a.png")] });
  assert.equal(last().images, 1);

  const parent = dm.post(bot, "-# parent", {
    files: [{ name: "scan.pdf", bytes: pdf(["Typed words", { scan: true }]) }],
  });
  dm.post(owner, "", { forward: general.post(alice, "", { files: [{ name: "a.py", bytes: "print(1)" }] }) });
  const word = Deno.readFileSync(new URL("../fixtures/report.docx", import.meta.url));
  const files = [{ name: "r.docx", bytes: word }, { name: "b.bin", bytes: Uint8Array.of(0, 255) }, {
    name: "voice-message.ogg",
    bytes: "x",
  }];
  dm.post(owner, "and these", { replyTo: parent, files });
  await discord.until(() => said(dm)[2]);
  const read = Object.fromEntries(turnOf(last()).files.map(({ file, text }) => [file, text]));
  assert.deepEqual(Object.keys(read).sort(), ["a.py", "r.docx", "scan.pdf"]);
  assert.match(
    `${read["a.py"]} ${read["r.docx"]} ${read["scan.pdf"]}`,
    /print\(1\) # Lantern report[^]*\[page 1\]\nTyped words/,
  );
  assert.equal(last().images, 1);
  assert.match(texts(dm)[1], /^I skipped b.bin: it is not UTF-8.*\nI skipped a voice note: voice is not set up/);

  const [skipped, answer] = await nova.ask(dm, "", {
    files: ["1", "2", "3", "4", "5"].map((name) => picture(`${name}.png`)),
  });
  assert.deepEqual([skipped.content, answer.content, last().images], [
    "I skipped 5.png: I take 4 of those at a time.",
    "Seen.",
    4,
  ]);
});

Deno.test("with media off a lone image is named as skipped, and starts no turn", async () => {
  await using nova = await openNova({ settings: { media: false } });
  const [notice] = await nova.ask(nova.dm, "", { files: [picture("a.png")] });
  assert.deepEqual([notice.content, nova.model.requests], ["I skipped a.png: media is off in nova.json.", []]);
});
