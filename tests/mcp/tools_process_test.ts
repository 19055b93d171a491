// Each toolset through the real process, where a grant that is missing from the sandbox or the bundle would show.
// The decode, web and listener helpers have files of their own.
import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { runCliInProcess } from "../support/product.ts";
import { idsIn, openProcessScene } from "../support/scene.ts";
import { native, stepWith } from "../support/systems.ts";

const settings = {
  projectRoots: [{ id: "app", name: "The app", root: "~/app" }],
  uploadRoots: ["~/out"],
  downloadRoot: "~/saved/here",
};
const files = { "~/app/main.ts": "const needle = 1;\n", "~/out/report.txt": "report" };

Deno.test("in the sandbox", async (test) => {
  await using scene = await openProcessScene({
    args: ["--toolsets", "default,moderation"],
    env: { TZ: "Asia/Tokyo" },
    settings,
    files,
  });
  const { mcp, server, general, alice, bob, bot } = scene;
  server.join(bot, { roles: [server.addRole("staff", { permissions: ["Administrator"] })] });
  const message = general.post(alice, "the release is near", { files: [{ name: "a.png", bytes: png(4, 4) }] });

  await test.step("a channel is read, with its image", async () => {
    const { content, structuredContent } = await mcp.raw("discord_read", { channelId: "#general" });
    assert.deepEqual([idsIn(structuredContent), Uint8Array.fromBase64(content[1].data)], [[message.id], png(4, 4)]);
  });

  await test.step("an attachment is saved", async () => {
    const { saved: [{ path }] } = await mcp.call("discord_save_attachment", { url: message.url });
    assert.deepEqual([path, Deno.readFileSync(path)], [native(`${mcp.home.path}/saved/here/a.png`), png(4, 4)]);
  });

  await test.step("a search takes a time in words", async () => {
    const found = await mcp.call("discord_search_messages", { query: "release", afterId: "yesterday" });
    assert.deepEqual(idsIn(found), [message.id]);
  });

  await stepWith(test, "the TZ variable", "activity follows the machine's time zone", async () => {
    const { window, messageCount } = await mcp.call("discord_read_activity", { since: "1h" });
    assert.deepEqual([window.timeZone, messageCount], ["Asia/Tokyo", 1]);
  });

  await test.step("a brief catch-up reaches back a month", async () => {
    message.channel.post(alice, "long ago", { at: Date.now() - 20 * 86_400_000 });
    const input = { channelIds: ["#general"], since: "30d", format: "brief" };
    assert.match((await mcp.call("discord_read_activity", input)).channels[0].transcript, /alice: long ago/);
  });

  await test.step("an unanswered mention is listed", async () => {
    const asked = server.addChannel("questions").post(scene.bob, `<@${alice.id}> ready?`, { reactions: { "👀": 1 } });
    const { unanswered } = await mcp.call("discord_list_unanswered", { userId: "alice" });
    assert.deepEqual(unanswered.map(({ url, mayBeAnswered }) => mayBeAnswered ?? url), [asked.url]);
  });

  await test.step("a slow namePattern is stopped", async () => {
    server.addChannel("help", { type: "forum" }).addPost(alice, `${"a".repeat(90)}!`, "text");
    assert.match((await mcp.failure("discord_list_tickets", { namePattern: "^(a+)+$" })).message, /too slow/);
  });

  await test.step("a long message is split, and takes a file from a shared folder", async () => {
    const parts = ["a", "b"].map((letter) => letter.repeat(1500));
    const input = { channelId: general.id, content: parts.join("\n\n"), files: [{ path: "~/out/report.txt" }] };
    await mcp.call("discord_send_message", input);
    const [first, second] = general.messages.slice(-2);
    assert.deepEqual([first.content, second.content, second.files[0].filename], [...parts, "report.txt"]);
  });

  await test.step("a channel is created", async () => {
    const { channel } = await mcp.call("discord_create_channel", { name: "lfg" });
    assert.equal(scene.discord.channels.get(channel.id).name, "lfg");
  });

  await test.step("a member is kicked", async () => {
    await mcp.call("discord_kick_member", { userId: bob.id, reason: "spam" });
    assert.ok(!server.members.has(bob.id));
  });

  await test.step("an old alias answers", async () => {
    assert.equal((await mcp.call("discord_get_channel", { channelId: general.id })).name, "general");
  });

  await test.step("a project is searched and read", async () => {
    const { matches: [{ file }] } = await mcp.call("project_search", { projectId: "app", query: "needle" });
    assert.equal((await mcp.call("project_read_file", { projectId: "app", file })).text, "const needle = 1;");
  });

  await stepWith(test, "symbolic links", "a link that leaves a project is refused as outside it", async () => {
    Deno.symlinkSync(mcp.home.settingsFolder, `${mcp.home.path}/app/link`);
    const { message } = await mcp.failure("project_read_file", { projectId: "app", file: "link/nova.json" });
    assert.match(message, /outside/);
  });
});

Deno.test("roots are granted only while a tool needs them", async () => {
  const granted = async (...flags) =>
    (await runCliInProcess(["permissions", "mcp", ...flags], { settings, files })).stdout.match(
      /(?<=[\\/])(app|out)\b/g,
    );
  assert.deepEqual(await granted(), ["app", "out"]);
  assert.deepEqual(await granted("--read-only"), ["app"]);
  assert.equal(await granted("--toolsets", "read"), null);
});

Deno.test("a root that overlaps the settings or the data stops the start", async () => {
  for (const root of ["~", "~/.config/discord-mcp/x", "~/.local/share"]) {
    assert.match((await runCliInProcess(["mcp"], { settings: { uploadRoots: [root] } })).stderr, /overlaps/);
  }
});
