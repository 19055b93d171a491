import assert from "node:assert/strict";
import { withoutPoliteEnding } from "../../nova/api/polite_ending.ts";
import { addFeature } from "../support/features.ts";
import { openNova } from "../support/nova.ts";

Deno.test("a polite ending is taken off, and nothing else", () => {
  const polite = [" pls", ", PLZ!", " please thanks", ". Thank you so much 🙏🏽", " thx :)", " ty", "👍", " <:cat:1>"];
  assert.deepEqual(polite.map((ending) => withoutPoliteEnding(`undo${ending}`)), polite.map(() => "undo"));
  const kept = ["thanks", "👍", "party", "at 5 p.m.", "call Sam to say thanks", "please undo", "undo pls?", ""];
  assert.deepEqual(kept.map(withoutPoliteEnding), kept);
});

Deno.test("a polite ending breaks no command and no plain reply, and free text keeps it", async () => {
  const command = (name, rest) => ({
    name,
    description: name,
    surfaces: ["text"],
    run: ({ value }) => ({ text: `${name}(${value})` }),
    ...rest,
  });
  const commands = [
    command("bare", { recognise: ({ text }) => text === "frob" ? "" : undefined }),
    command("pick", { argument: { name: "value" } }),
    command("group bare"),
    command("free", { argument: { name: "value", isFreeText: true, looksLike: /./ } }),
  ];
  using _feature = addFeature(() => ({ commands }));
  await using nova = await openNova();
  const expected = {
    "nova bare pls": "bare()",
    "nova bare now, thank you!": "bare()",
    "nova pick haiku plz 🙏": "pick(haiku)",
    "group bare thx": "group bare()",
    "frob pls": "bare()",
    "nova free tea please": "free(tea please)",
  };
  for (const [text, reply] of Object.entries(expected)) assert.equal(await nova.reply(text), reply);
});
