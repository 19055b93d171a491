// The archive at two sizes. The emulator holds the last day, and older history is made up page by page.
import { appendFileSync, readFileSync, statSync } from "node:fs";
import { idAt, timeOf } from "../../gateway/protocol/snowflake.ts";
import { openArchive } from "../../tests/support/archive.ts";
import { exportedMessage, exportOf } from "../../tests/support/chat_exporter.ts";
import { addCrowd } from "../../tests/support/chatter.ts";
import { messageView } from "../../tests/support/emulator/views/message.ts";
import { spawnProduct, startMcpProcess } from "../../tests/support/product.ts";
import { median, report } from "./report.ts";

const [CHANNELS, ACTIVE, TODAY, DAY, RUNS] = [200, 30, 10_000, 86_400_000, 31];
const COMMON = "w1";
const SEARCH = { query: COMMON, maxCharacters: 200_000 };
/** A made-up word is rarer the longer it is. The English ones match nothing, but are looked up in all their forms. */
const QUESTIONS = {
  "common words": "w1 w2 w3 w4 w5 w6",
  "mixed words": "When was the w2 wa deployment of wab w5k celebrated with wabc?",
  "a name and a date": "What did Juniper say about w9 and wzz last month?",
  "a paste": Array.from({ length: 200 }, (_, index) => `w${(index * 7 + 1).toString(36)}`).join(" "),
};

export default async function () {
  for (const size of Deno.env.get("SIZES")?.split(",").map(Number) ?? [100_000, 1_000_000]) {
    console.log(`  ${size.toLocaleString("en")} messages`);
    await measureImport(size);
    if (!Deno.env.get("ONLY_IMPORT")) await measure(size);
  }
}

/** Imports one file, indented as DiscordChatExporter writes it, and exports it as a page. */
async function measureImport(size) {
  await using nova = await openArchive({ realProcess: true });
  const { discord, server, general, home } = nova;
  const [people, { text }, start] = [addCrowd(discord, server), chatter(), Date.now() - 300 * DAY];
  const path = `${home.path}/export.json`;
  const [before, after] = JSON.stringify(exportOf(general, [], { messageCount: size }), null, 2).split("[]");
  for (let done = 0; done < size; done += 1000) {
    const messages = Array.from(
      { length: Math.min(1000, size - done) },
      (_, index) =>
        exportedMessage({ author: people[index % people.length], content: text(), at: start + (done + index) * 1000 }),
    );
    const list = JSON.stringify(messages, null, 2).slice(1, -2).replaceAll("\n", "\n  ");
    appendFileSync(path, (done === 0 ? `${before}[` : ",") + list);
  }
  appendFileSync(path, `]${after}`);
  report("DiscordChatExporter's file", statSync(path).size / 1e6, { unit: "MB" });
  const commands = { import: [path], export: ["--source", "archive", "-o", `${home.path}/page.html`] };
  for (const [action, args] of Object.entries(commands)) {
    const { cpuSeconds, peakMiB } = await timeCommand(nova, action, ...args);
    report(`${action}, for each second of the process's CPU time`, size / cpuSeconds, {
      unit: "/s",
      atLeast: action === "import" ? 20_000 : 3000,
    });
    report(`${action}, peak memory`, peakMiB, { unit: "MiB", atMost: 250 });
  }
  const stored = JSON.parse(await nova.archive("status", "--json")).servers[0].messages;
  report("messages not imported", size - stored, { atMost: 0 });
}

async function measure(size) {
  await using nova = await openArchive({ realProcess: true, discord: { validate: false } });
  const { discord } = nova;
  const history = fillServer(nova, size);
  const { cpuSeconds, peakMiB } = await timeCommand(nova, "sync");
  history.clear();
  report("messages not stored", size - JSON.parse(await nova.archive("status", "--json")).servers[0].messages, {
    atMost: 0,
  });
  report("sync, for each second of the process's CPU time", size / cpuSeconds, { unit: "/s", atLeast: 15_000 });
  report("sync, peak memory", peakMiB, { unit: "MiB", atMost: 200 });
  report("file", statSync(nova.path).size / 1e6, { unit: "MB" });

  const mcp = await nova.mcp(startMcpProcess);
  const time = async (tool, input, check, runs = RUNS) => {
    const times = [];
    for (let run = -3; run < runs; run++) {
      const started = performance.now();
      const { structuredContent } = await mcp.raw(tool, { guildId: nova.server.id, ...input });
      if (run >= 0) times.push(performance.now() - started);
      if (!check(structuredContent)) throw new Error(JSON.stringify(structuredContent).slice(0, 1000));
    }
    return median(times);
  };
  const hits = (source) => (result) => result.source === source && result.nextOffset === 250;
  discord.latencyMs = 100;
  const fromDiscord = await time("discord_search_messages", { ...SEARCH, source: "discord" }, hits("discord"), 5);
  report("250 hits from the emulator at 100 ms latency", fromDiscord, { unit: "ms" });
  report("250 hits with no listener", await time("discord_search_messages", SEARCH, hits("both"), 5), { unit: "ms" });

  await nova.start();
  await nova.live();
  const fromArchive = await time("discord_search_messages", SEARCH, hits("archive"));
  report("250 hits while the listener is current", fromArchive, { unit: "ms", digits: 1, atMost: 5 });
  report("times faster than the emulator", fromDiscord / fromArchive, { atLeast: 50 });
  for (const [kind, query] of Object.entries(QUESTIONS)) {
    const ranked = await time(
      "discord_search_messages",
      { ...SEARCH, query, match: "any" },
      (result) => result.source === "archive" && result.totalResults >= 100,
    );
    report(`match any, ${kind}`, ranked, { unit: "ms", digits: 1, atMost: 100 });
  }
  const isWholeDay = ({ source, messageCount }) => source === "archive" && messageCount === TODAY;
  const day = await time("discord_read_activity", { maxMessages: 20_000 }, isWholeDay, 11);
  report("a day's activity, 10,000 messages in 200 channels", day, { unit: "ms", atMost: 200 });
  const isAll = ({ messageCount }) => messageCount === size;
  report("statistics of all messages", await time("discord_activity_stats", { since: "365d" }, isAll, 3), {
    unit: "ms",
    atMost: 100,
  });
  const everything = { since: "365d", by: "author", topMessages: true, firstReplies: true };
  report("the same by author, with top messages", await time("discord_activity_stats", everything, isAll, 1), {
    unit: "ms",
  });
  const isChecked = ({ warnings, unansweredCount, answeredCount }) => !warnings && unansweredCount + answeredCount > 0;
  const waiting = await time("discord_list_unanswered", { userId: "sam" }, isChecked, 3);
  report("what waits for one person, over a week", waiting, { unit: "ms" });
}

/** Makes texts of twelve words, drawn from 20,000 with the frequencies of a natural language. */
function chatter() {
  let seed = 1;
  const random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
  const text = () => Array.from({ length: 12 }, () => `w${Math.floor(20_000 ** random()).toString(36)}`).join(" ");
  return { random, text };
}

function fillServer({ discord, server, general, bot }, size) {
  const people = addCrowd(discord, server);
  const { random, text } = chatter();
  const channels = [
    general,
    ...Array.from({ length: CHANNELS - 1 }, (_, index) => server.addChannel(`channel-${index}`)),
  ];
  const now = Date.now();
  for (let index = 0; index < TODAY; index++) {
    const channel = channels[Math.floor(ACTIVE ** random()) - 1];
    const at = now - 22 * 3_600_000 + index * 7000;
    channel.post(people[index % people.length], text(), {
      at,
      replyTo: index % 5 === 4 ? channel.messages.at(-2) : undefined,
    });
  }

  const each = (size - TODAY) / CHANNELS;
  const [start, step] = [now - 300 * DAY, Math.floor(297 * DAY / each)];
  const models = people.map((person) =>
    messageView(general.messages.find(({ author, replyTo }) => author === person && !replyTo), bot)
  );
  let asked;
  const page = () => {
    const channel = discord.channels.get(asked.path.split("/")[2]);
    const before = BigInt(asked.query.get("before") ?? 2n ** 63n);
    const real = channel.messages.filter(({ id }) => BigInt(id) < before).slice(-100).reverse().map((one) =>
      messageView(one, bot)
    );
    const end = Math.min(each, Math.ceil((timeOf(`${before}`) - start) / step));
    const made = Array.from({ length: Math.max(0, Math.min(end, 100 - real.length)) }, (_, index) => ({
      ...models[Math.floor(random() * models.length)],
      id: `${BigInt(idAt(start + (end - 1 - index) * step)) + BigInt(channels.indexOf(channel))}`,
      channel_id: channel.id,
      content: text(),
    }));
    return [...real, ...made];
  };
  return discord.fault({ path: /^\/channels\/\d+\/messages$/, times: Infinity, when: (request) => asked = request }, {
    status: 200,
    get body() {
      return page();
    },
  });
}

/**
 * Measures a command's CPU time and peak memory from Linux's /proc. A sync's elapsed time is Discord's rate limit.
 */
async function timeCommand({ home }, ...args) {
  const child = spawnProduct(["archive", ...args], home);
  let [cpuSeconds, peakMiB] = [0, 0];
  const sampling = setInterval(() => {
    const read = (name) => readFileSync(`/proc/${child.pid}/${name}`, "utf8");
    try {
      const [user, system] = read("stat").split(") ")[1].split(" ").slice(11, 13).map(Number);
      [cpuSeconds, peakMiB] = [(user + system) / 100, /VmHWM:\s+(\d+)/.exec(read("status"))[1] / 1024];
    } catch {
      // The process has just ended.
    }
  }, 20);
  const [{ code, stderr }] = await Promise.all([child.output(), child.stdin.close()]);
  clearInterval(sampling);
  if (code !== 0) throw new Error(new TextDecoder().decode(stderr));
  return { cpuSeconds, peakMiB };
}
