// How well recall finds what was said, by words alone and with real embedding models. It runs from the source.
import { idAt } from "../../gateway/protocol/snowflake.ts";
import { Log } from "../../nova/features/memory/log/log.ts";
import { addFeature } from "../../tests/support/features.ts";
import { EMBEDDING_MODELS, startRealEmbeddings } from "../../tests/support/local_models/bert.ts";
import { calling, openNova, turnOf } from "../../tests/support/nova.ts";
import { embedded, restartWith } from "../../tests/support/vectors.ts";
import { NOW, readData } from "./recall_data.ts";
import { report } from "./report.ts";

export default async function (data = readData()) {
  const { exchanges, questions, everyday } = data;
  console.log(`  ${exchanges.length} exchanges, ${questions.length} questions, ${everyday.length} everyday requests`);
  await measure("words alone", data);
  for (const model of Object.keys(EMBEDDING_MODELS)) {
    await using service = await startRealEmbeddings(model);
    await measure(`with ${model}`, data, service.settings);
  }
}

async function measure(title, { exchanges, questions, everyday }, embeddings) {
  using probe = addFeature();
  await using nova = await openNova({ now: NOW, settings: { timeZone: "UTC" }, discord: { validate: false } });
  fillLog(nova, new Log(probe.context.store), exchanges);
  await restartWith(nova, { embeddings });
  if (embeddings) await embedded(nova, exchanges.length);

  const results = [];
  for (const { kind, text, evidence } of questions) {
    const { inPrompt, topTen } = await ask(nova, text);
    const shareIn = (passages) =>
      evidence.filter(({ at }) => passages.some(({ link }) => link.endsWith(idAt(at)))).length / evidence.length;
    results.push({ kind, topTen: shareIn(topTen), inPrompt: shareIn(inPrompt), passages: inPrompt.length });
  }
  const needless = [];
  for (const text of everyday) needless.push((await ask(nova, text)).inPrompt.length);

  if (/paused/.test(nova.log)) throw new Error("The embedding service was late, so some searches had only words.");

  console.log(`  ${title}`);
  for (const [field, label] of [["topTen", "in the top ten"], ["inPrompt", "in the prompt"]]) {
    report(`  evidence ${label}`, 100 * mean(results.map((one) => one[field])), { unit: "%" });
    for (const [kind, some] of Map.groupBy(results, ({ kind }) => kind)) {
      report(`    ${kind} (${some.length})`, 100 * mean(some.map((one) => one[field])), { unit: "%" });
    }
  }
  report("  passages in a question's prompt, mean", mean(results.map(({ passages }) => passages)), { digits: 1 });
  report(`  everyday requests of ${everyday.length} that got a passage`, needless.filter(Boolean).length);
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function fillLog({ dm, owner }, log, exchanges) {
  for (const { request, answer, at } of exchanges) {
    const requestId = idAt(at);
    const who = { personId: owner.id, personName: "owner", isMember: false, conversationKey: "earlier" };
    const parts = [{ kind: "typed", text: request, messageId: requestId }];
    log.saveRequest({ ...who, requestId, channelId: dm.id, at, isPosted: true, parts });
    log.saveAnswer(log.ofRequest(requestId), { answer }, []);
  }
}

/** Asks in a fresh conversation. Gives what the prompt had unasked, and what `nova_recall` finds for the same words. */
async function ask(nova, text) {
  nova.model.script = calling(["nova_recall", { query: text }]);
  await nova.ask(nova.dm, "nova reset");
  const message = nova.dm.messages.length;
  await nova.ask(nova.dm, text);
  const request = nova.last();
  // Deleting the question takes it out of the log, so that no later one can find it.
  nova.dm.messages[message].delete();
  await nova.idle();
  nova.clock.advance(10_000);
  return { inPrompt: turnOf(request).recalled ?? [], topTen: JSON.parse(request.toolResults[0]).recalled };
}
