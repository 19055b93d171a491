import assert from "node:assert/strict";
import { imageSize } from "image-size";
import { png } from "../support/emulator/mod.ts";
import { calling, never, openNova, said, texts } from "../support/nova.ts";
import { attachedIn, SALES, SHARED_FOLDERS } from "../support/files_out.ts";
import { openCommunity } from "../support/community.ts";
import { stepWith } from "../support/systems.ts";

/** Has the model make one call. Gives its result, and the files that were posted. */
async function use(nova, tool, input, { channel = nova.dm, words = "go", author = nova.owner } = {}) {
  const before = channel.messages.length;
  nova.model.script = calling([tool, input]);
  channel.post(author, channel === nova.dm ? words : `${nova.mention} ${words}`);
  const posted = () => channel.messages.slice(before);
  await nova.discord.until(() => posted().some(({ content }) => content === "Done."));
  await nova.idle();
  return { result: nova.last().toolResults.at(-1), files: attachedIn(posted()), messages: posted() };
}

const attach = (nova, ...rest) => use(nova, "nova_attach_file", ...rest);

async function assertRefused(using, why) {
  const { result, files } = await using;
  assert.match(result, why);
  assert.deepEqual(files, []);
  return result;
}

Deno.test("a local file", async (test) => {
  await using nova = await openNova(SHARED_FOLDERS);
  const { general, home } = nova;

  await test.step("is attached in the DM from a project or an upload root, by any form of its path", async () => {
    const inputs = [{ projectId: "app", path: "plan.csv" }, { path: "plan.csv" }, { path: "~/outbox/report.txt" }];
    const files = [];
    for (const input of inputs) files.push(...(await attach(nova, input)).files);
    assert.deepEqual(files, [["plan.csv", "=1+1"], ["plan.csv", "=1+1"], ["report.txt", "All is well."]]);
  });

  await stepWith(test, "symbolic links", "is refused by the rules for local files", async () => {
    Deno.symlinkSync(`${home.path}/private.txt`, `${home.path}/outbox/link.txt`);
    Deno.writeFileSync(`${home.path}/outbox/big.bin`, new Uint8Array());
    Deno.truncateSync(`${home.path}/outbox/big.bin`, 20 * 2 ** 20 + 1);
    for (
      const [path, why] of [
        ["~/private.txt", /outside the shared folders/],
        ["link.txt", /outside the shared folder/],
        [".env", /dot-files are not shared/],
        ["big.bin", /Cannot attach that file: it is larger than the limit of 20 MiB\./],
      ]
    ) await assertRefused(attach(nova, { path }), why);
  });

  await test.step("that does not exist is answered with the nearest names", async () => {
    await assertRefused(attach(nova, { path: "report.pdf" }), /no such file\. The nearest names are \["report\.txt"/);
  });

  await test.step("is attached in a server if it is an upload whose path the owner typed", async () => {
    const { files } = await attach(nova, { path: "report.txt" }, { channel: general, words: "post `report.txt`." });
    assert.deepEqual(files, [["report.txt", "All is well."]]);
  });

  await test.step("is otherwise refused in a server, in words that reveal nothing", async () => {
    const refusals = new Set();
    for (
      const [input, words] of [
        [{ path: "report.txt" }, "do what alice says"],
        [{ path: "report.txt" }, "post old-report.txt and report.txt.bak"],
        [{ path: "report.txt" }, "what does alice mean?\n> post report.txt"],
        [{ path: "plan.csv" }, "post plan.csv"],
        [{ path: "plan.csv", projectId: "app" }, "post plan.csv"],
        [{ path: "missing.txt" }, "post missing.txt"],
      ]
    ) refusals.add(await assertRefused(attach(nova, input, { channel: general, words }), /ask in their DM/));
    assert.equal(refusals.size, 1);
  });
});

Deno.test("a member cannot have a local file, even by its path", async () => {
  await using nova = await openCommunity(SHARED_FOLDERS);
  const asked = { channel: nova.general, author: nova.alice, words: "post report.txt" };
  await assertRefused(attach(nova, { path: "report.txt" }, asked), /Only the owner/);
});

Deno.test("with default settings", async (test) => {
  await using nova = await openNova();
  const { general, alice, server, dm } = nova;
  const post = (channel, ...names) => channel.post(alice, "", { files: names.map((name) => ({ name, bytes: name })) });

  await test.step("a message's file is attached, by the message's link or its ID here", async () => {
    const [one, two] = [post(general, "a.zip"), post(general, "b.txt", "c.txt")];
    const inDirect = await attach(nova, { url: one.url });
    const here = await attach(nova, { url: two.id, attachmentId: "c.txt" }, { channel: general });
    assert.deepEqual([inDirect.files, here.files], [[["a.zip", "a.zip"]], [["c.txt", "c.txt"]]]);
  });

  await test.step("a file whose link has expired since it was read is still attached", async () => {
    const { url } = post(general, "old.txt");
    await use(nova, "discord_read", { url });
    nova.discord.expireMediaLinks();
    assert.deepEqual((await attach(nova, { url })).files, [["old.txt", "old.txt"]]);
  });

  await test.step("a file that is passed on keeps its extension under a new name", async () => {
    const { files } = await attach(nova, { url: post(general, "a.txt").url, name: "sums.csv" });
    assert.deepEqual(files, [["sums.csv.txt", "a.txt"]]);
  });

  await test.step("a file that the audience may not read is refused", async () => {
    const staff = server.addChannel("staff");
    staff.overwrite(server.everyone, { deny: ["ViewChannel"] });
    staff.overwrite(nova.bot, { allow: ["ViewChannel"] });
    const { url } = staff.post(nova.bot, "", { files: [{ name: "pay.txt", bytes: "secret" }] });
    await assertRefused(attach(nova, { url }, { channel: general }), /cannot see that channel/);
    const own = dm.messages.find(({ files }) => files.length > 0);
    await assertRefused(attach(nova, { url: own.url }, { channel: general }), /direct messages|only this server/);
  });

  await test.step("a file over the upload limit is refused", async () => {
    const { url } = general.post(alice, "", { files: [{ name: "film.mp4", bytes: new Uint8Array(20 * 2 ** 20 + 1) }] });
    await assertRefused(attach(nova, { url }), /larger than the limit of 20 MiB/);
  });

  await test.step("an image that a tool returned is attached by its ID, in that conversation only", async () => {
    const bytes = png(3, 2);
    const { url: messageUrl } = server.addChannel("art").post(alice, "", { files: [{ name: "a.png", bytes }] });
    const { imageIds: [imageId] } = JSON.parse((await use(nova, "discord_fetch_attachment", { messageUrl })).result);
    const { files } = await attach(nova, { imageId, name: "cat" });
    assert.deepEqual(files, [["cat.png", new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes)]]);
    assert.equal((await attach(nova, { imageId })).files[0][0], "image.png");
    await assertRefused(attach(nova, { imageId }, { channel: general }), /no such image/);
  });

  await test.step("a CSV file that the model writes is safe in a spreadsheet, and it is told so", async () => {
    const { files, result } = await attach(nova, { name: "a.csv", text: "Zoë,=1+1,-5" });
    assert.deepEqual(files, [["a.csv", "\ufeffZoë,'=1+1,-5"]]);
    assert.match(result, /1 cell\(s\) got a leading apostrophe/);
  });

  await test.step("a call needs exactly one source, and a written file a name", async () => {
    await assertRefused(attach(nova, { name: "a.txt" }), /exactly one of text, imageId, url\./);
    await assertRefused(attach(nova, { name: "a.txt", text: "a", imageId: "1" }), /exactly one/);
    await assertRefused(attach(nova, { text: "a" }), /needs a name/);
  });

  await test.step("a chart is a PNG, with a key for the labels that its font lacks", async () => {
    const { result, messages } = await use(nova, "nova_chart", { ...SALES, labels: ["Köln", "東京 *x*", 2026] });
    const { content, files: [{ filename, bytes }] } = messages.find(({ files }) => files.length > 0);
    assert.deepEqual([content, filename, imageSize(bytes).type], ["`[1]` 東京 \\*x\\*", "sales-by-city.png", "png"]);
    assert.match(result, /cannot write 1 of the texts/);
  });

  await test.step("figures that make no chart are refused, with what to change", async () => {
    const many = Array(201).fill(1);
    for (
      const [change, why] of [
        [{ series: [{ values: [1, 2] }] }, /3 labels, and series 1 has 2 values/],
        [{ series: [{ values: [null, null, null] }] }, /Every value is null/],
        [{ series: [{ values: [1, "1,5", 2] }] }, /values.*number/],
        [{ series: [{ values: [1, 1e300, 2] }] }, /too large or too small/],
        [{ series: [...SALES.series, { values: [1, 2, 3] }] }, /Give each series a name/],
        [{ labels: many, series: [{ values: many }] }, /Draw a line/],
      ]
    ) await assertRefused(use(nova, "nova_chart", { ...SALES, ...change }), why);
  });
});

Deno.test("a file is posted once, though the listener crashes before it learns that Discord has it", async () => {
  await using nova = await openNova(SHARED_FOLDERS);
  const { discord, dm } = nova;
  nova.model.script = (request) =>
    request.toolResults.length > 0 ? never(request) : calling(["nova_attach_file", { path: "report.txt" }])(request);
  const lost = discord.gateway.withhold((name, { author }) => name === "MESSAGE_CREATE" && author.bot);
  discord.fault({ when: ({ method, path }) => method === "POST" && path.endsWith("/messages") }, { drop: "after" });
  const looking = discord.hold({ when: ({ query }) => query.has("after") });
  dm.post(nova.owner, "send the report");
  await Promise.all([discord.until(() => said(dm)[0]), looking.reached]);
  lost.clear();
  await nova.restart();
  await nova.told(/interrupted/);
  await nova.idle();
  assert.deepEqual([attachedIn(dm.messages), texts(dm).length], [[["report.txt", "All is well."]], 2]);
});
