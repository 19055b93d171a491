// Writes docs/nova.png: the real listener answers in the demo's server, and `archive export` draws the channel.
// Run it with `deno run -A scripts/readme_picture.ts`. It needs Chromium and a font with emoji.
import { openBrowser } from "../tests/support/browser.ts";
import { buildCommunity } from "../tests/support/demo_server.ts";
import { startDiscord } from "../tests/support/emulator/mod.ts";
import { startModel } from "../tests/support/model/mod.ts";
import { makeHome, runInHome, signIn, spawnProduct } from "../tests/support/product.ts";
import { script } from "./demo_nova.ts";

await using discord = await startDiscord();
await using model = await startModel(script);
const { bot, server } = buildCommunity(discord);
const channel = server.addChannel("planning");
using home = makeHome({
  env: { ...signIn(discord, bot), TZ: "UTC" },
  settings: { agent: { backend: "openai", baseUrl: model.url, model: "scripted" } },
});

const listener = spawnProduct(["listen", "--cooldown-ms", "0"], home);
await discord.gateway.ready(bot);
const question = channel.post(bot.owner, `<@${bot.id}> what did the team decide about the release date?`);
const hasSaid = (words) => channel.messages.some(({ content }) => content.includes(words));
await discord.until(() => [...question.reactions.keys()].join() === "✅" && hasSaid("Looked"));
channel.post(bot.owner, `<@${bot.id}> remind me tomorrow at 9 to write the notes`);
await discord.until(() => hasSaid("I will remind you"));
listener.kill("SIGTERM");
await listener.output();

const { stdout } = await runInHome(["archive", "export", "--channel", channel.id, "--format", "html"], home);
await using browser = await openBrowser();
const page = await browser.newPage({
  colorScheme: "dark",
  viewport: { width: 900, height: 300 },
});
await page.setContent(stdout);
await page.locator("section").screenshot({ path: "docs/nova.png" });
