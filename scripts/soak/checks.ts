import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as delay } from "node:timers/promises";
import { partNonce } from "../../gateway/send/nonce.ts";
import { median } from "../bench/report.ts";

const MAX_GROWTH = 0.1;
const REPORTS = /could not answer|not complete|interrupted|cannot tell|waiting already/;
/** The messages that can report on a request: a notice in its channel, one in the DM, and a question about a doubt. */
const REPORT_SLOTS = [["notice", 0], ["notice", 1], ["aside", 1]];

/** Prints each check, and returns whether all have passed. */
export async function checkAll(nova, load, monitor, faults, { checksMemory }) {
  const { discord, bot, home, model, dm } = nova;
  const posted = [...discord.channels.values()].flatMap(({ messages = [] }) => messages).filter(({ author }) =>
    author === bot
  );
  const counts = new Map();
  for (const { content } of posted) {
    const names = content.startsWith("Answering")
      ? content.match(/\bq\d+\b/g)
      : content.match(/More on q\d+|\b[rm]\d+\b/g);
    for (const name of content.startsWith("-# ") ? [] : names ?? []) counts.set(name, (counts.get(name) ?? 0) + 1);
  }

  // The inbox only says which request a message belongs to. Whether a notice was posted for that request is read from
  // the emulator, by its nonce, since the outbox forgets old messages during a long run.
  using database = new DatabaseSync(join(nova.folder, "nova.sqlite"), { readOnly: true });
  const requestOf = database.prepare("SELECT request_id AS id FROM inbox WHERE message_id = ?");
  const texts = new Map(posted.map(({ nonce, content }) => [nonce, content]));
  const reportOf = ({ message }) =>
    REPORT_SLOTS.map(([kind, slot]) => texts.get(partNonce(`${requestOf.get(message.id)?.id} ${kind}`, slot + 1)) ?? "")
      .find((text) => REPORTS.test(text));
  const unanswered = load.asked.filter(({ name }) => !counts.has(name));
  const lost = (things) => things.filter(({ name, isSure }) => isSure && !counts.has(name)).map(({ name }) => name);
  const doubts = dm.messages.filter(({ content }) => content.includes("whether a notice for you was posted")).length;

  const files = readdirSync(`${home.path}`, { recursive: true, withFileTypes: true }).filter((one) => one.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  for (let tries = 0; tries < 20 && monitor.processes.length > 0; tries++) await delay(250);
  const [early, middle, late] = [[0.25, 0.5], [0.5, 0.75], [0.75, 1]].map(([from, to]) =>
    median(monitor.memory.filter(({ progress }) => progress >= from && progress <= to).map(({ mib }) => mib))
  );

  const failures = {
    "Requests neither answered nor reported": unanswered.filter((one) => !reportOf(one)).map(({ name }) => name),
    "Messages doubled": [...counts].filter(([, count]) => count > 1).map(([name]) => name),
    "Reminders neither sent nor reported": lost(load.reminders).slice(doubts),
    "Tools' posts that succeeded and are missing": lost(load.posts),
    "Full disks that status did not explain": faults.unexplained,
    "Crashes that were no kill": nova.log.match(/discord-nova crashed.*/g) ?? [],
    "Turns for a stranger": load.strangersHeard > 0 ? [load.strangersHeard] : [],
    "Places with the token": [
      ...files.filter((path) => readFileSync(path).includes(bot.token)),
      ...monitor.leaks,
      nova.log.includes(bot.token) && "the log",
      load.tokensInResults > 0 && "a tool's result or log",
      model.requests.some(({ body }) => JSON.stringify(body).includes(bot.token)) && "a model's prompt",
    ].filter(Boolean),
    "Processes left behind": monitor.processes.map(({ command }) => command),
    ...checksMemory &&
      { "Growth of the listener's memory": late > early * (1 + MAX_GROWTH) ? [`${Math.round(late - early)} MiB`] : [] },
  };
  console.log(
    `${load.asked.length} requests, ${unanswered.length} of them unanswered; ${
      load.reminders.filter(({ isSure }) => isSure).length
    } reminders; ` +
      `${load.posts.length} posts by tools; ${monitor.revivals} new starts.`,
  );
  for (const [text, { length }] of Map.groupBy(unanswered, (one) => reportOf(one)?.slice(0, 80))) {
    console.log(`  ${length} told: ${text}`);
  }
  if (checksMemory) {
    console.log(
      `In the last three quarters the listener took ${[early, middle, late].map(Math.round).join(", ")} MiB.`,
    );
  }
  for (const [what, found] of Object.entries(failures)) {
    console.log(`${what}: ${found.slice(0, 20).join(", ") || "none"}`);
  }
  const isSound = Object.values(failures).every((found) => found.length === 0);
  if (!isSound) {
    console.log(
      `\nThe listener's last warnings:\n${
        nova.log.split("\n").filter((line) => !/ info /.test(line)).slice(-30).join("\n")
      }`,
    );
  }
  return isSound;
}
