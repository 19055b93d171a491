import { followClockFile } from "../../host/clock_file.ts";
import { removeFolder } from "../../host/held_files.ts";
import { renameFile } from "../../host/rename.ts";
import { resetDiscordClock } from "./discord_clock.ts";
import { poll } from "./emulator/waiters.ts";

/** A wall clock that this test, its emulator and its listener share. Give the listener `env`. */
export function controlClock(start) {
  const realNow = Date.now;
  const folder = Deno.realPathSync(Deno.makeTempDirSync());
  const [path, listenersPath] = [`${folder}/offset`, `${folder}/listeners-offset`];
  let [offset, error] = [0, 0];
  const save = () => {
    for (const [file, ms] of [[path, offset], [listenersPath, offset + error]]) {
      Deno.writeTextFileSync(`${file}.new`, `${ms}`);
      renameFile(`${file}.new`, file);
    }
  };
  const set = (time) => {
    offset = new Date(time).getTime() - realNow();
    save();
  };
  set(start);
  const following = followClockFile(path);
  return {
    env: { DISCORD_CLOCK_FILE: listenersPath },
    set,
    /** Makes the listener's clock wrong by this much, while Discord's stays right. */
    setError(ms) {
      error = ms;
      save();
    },
    /** As after a suspend: no timer has noticed, and the next heartbeat does. */
    jump({ discord }, time) {
      set(time);
      discord.gateway.askForHeartbeat();
    },
    [Symbol.dispose]() {
      following[Symbol.dispose]();
      resetDiscordClock();
      removeFolder(folder);
    },
  };
}

export const scheduleWhen = (nova, { kind, id }, test) =>
  poll(
    () => nova.order(kind, { operation: "status", id }),
    (schedule) => schedule?.id && test(schedule),
    `the ${kind} to pass ${test}`,
  );

/** Waits until it has run since `time`, and whatever it had to say has arrived. */
export const ranSince = (nova, schedule, time) =>
  scheduleWhen(nova, schedule, ({ lastRunAt, pendingDelivery }) => lastRunAt >= time && !pendingDelivery);

export async function addSchedule(nova, kind, configuration) {
  const schedule = await nova.order(kind, { operation: "add", configuration });
  if (schedule.error) throw new Error(schedule.error);
  return schedule;
}
