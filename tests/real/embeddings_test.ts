// Nova in its sandbox, with a real embedding model that the real llama.cpp serves.
import assert from "node:assert/strict";
import { startRealEmbeddings } from "../support/local_models/bert.ts";
import { openNovaProcess } from "../support/nova.ts";
import { recalledFor } from "../support/recall.ts";
import { embedded } from "../support/vectors.ts";

Deno.test("with all-MiniLM on a real llama.cpp server", async (test) => {
  await using service = await startRealEmbeddings();
  await using nova = await openNovaProcess({
    script: () => "Noted.",
    settings: { memory: { embeddings: service.settings } },
  });
  // The second has more tokens than the model takes.
  for (const words of ["My physician is Dr Example", "1+".repeat(600)]) await nova.ask(nova.dm, words);

  await test.step("a text that the server finds too long is shortened", async () => {
    await service.logged(/is too large to process|exceeds the/);
    assert.equal((await embedded(nova, 2))[1].length, 384);
  });
  await test.step("a question finds an exchange that has none of its words", async () => {
    assert.deepEqual((await recalledFor(nova, "Who is my doctor?")).map(({ asked }) => asked), [
      "My physician is Dr Example",
    ]);
  });
  await test.step("an unrelated request is given nothing", async () => {
    assert.deepEqual(await recalledFor(nova, "Write a limerick about a frog"), []);
  });
  await test.step("doctor passes the service", async () => {
    assert.match((await nova.cli("doctor")).stdout, /^ok +embeddings: .* 384 dimensions$/m);
  });
});
