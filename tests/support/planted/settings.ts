// Where a turn runs, and what starts it. `like` says whose ways out a setting has, and `wayIn` limits it to one way in.
// `isUnattended` marks a turn that no message of the asker starts.
// `askerIn` gives `begin`, which prepares a channel for a request in these words, and `ask`, which has it answered.
import { addSchedule, ranSince } from "../clock.ts";
import { passMinutes } from "../unprompted.ts";

const isNotProgress = (content) => !content.startsWith("-# ");

/** Does something, and waits for Nova's answer to it. */
async function answered(world, channel, isAnswer, act) {
  const earlier = new Set(channel.messages);
  await act();
  await world.discord.until(
    () => channel.messages.some((one) => !earlier.has(one) && one.author === world.bot && isAnswer(one.content)),
    "an answer",
  );
  await world.idle();
  // Keeps within the limits on requests a minute.
  world.clock.advance(2000);
}

async function freshChannel(world, like) {
  if (like !== "dm") return world.server.addChannel(`room-${world.server.channels.length}`);
  await world.slash("reset");
  return world.dm;
}

const personOf = (world, like) => like === "member" ? world.alice : world.owner;

export function typing(world, like) {
  const person = personOf(world, like);
  return {
    person,
    begin: () => freshChannel(world, like),
    ask: (channel, words, extras, isAnswer = isNotProgress) =>
      answered(
        world,
        channel,
        isAnswer,
        () => channel.post(person, channel === world.dm ? words : `${world.mention} ${words}`, extras),
      ),
  };
}

export function scheduling(world, like) {
  let schedule;
  return {
    person: world.owner,
    async begin(content) {
      if (schedule) await world.order("schedule", { operation: "remove", id: schedule.id });
      const channel = await freshChannel(world, like);
      const channelId = channel === world.dm ? undefined : channel.id;
      const { approval } = await addSchedule(world, "schedule", { content, runAt: "2099-01-01T09:00", channelId });
      await world.reply(`nova approve ${approval.id}`);
      schedule = (await world.order("schedule")).schedules.find(({ kind }) => kind === "prompt");
      return channel;
    },
    ask: (channel, _words, _extras, isAnswer = isNotProgress) =>
      answered(world, channel, isAnswer, async () => {
        world.dm.post(world.owner, `nova schedule run ${schedule.id}`);
        await ranSince(world, { ...schedule, kind: "schedule" }, 1);
      }),
  };
}

function speaking(world, like) {
  const person = personOf(world, like);
  return {
    person,
    async begin() {
      if (!world.novaIsIn) await world.invite(person, world.mallory);
      // Ends the last answer's window for a follow-up, in which any speech would be a request.
      world.clock.advance(30_000);
      return world.lounge;
    },
    ask: (channel, words, _extras, isAnswer) =>
      answered(world, channel, isAnswer, () => world.say(person, `Hey Nova, ${words}`)),
  };
}

function waiting(world) {
  const { clock, help } = world;
  return {
    person: world.mallory,
    async begin() {
      // Earlier posts then count towards no limit.
      clock.advance(25 * 3_600_000);
      await world.idle();
      return help;
    },
    ask: (channel, _words, _extras, isAnswer) => answered(world, channel, isAnswer, () => passMinutes(world, 4)),
  };
}

const READ = "a message that a tool reads";
const OVERHEARD = "a live call's transcript";

export const SETTINGS = [
  { name: "in the owner's DM", like: "dm", askerIn: typing },
  { name: "for the owner in a server", like: "owner", askerIn: typing },
  { name: "for a member", like: "member", askerIn: typing },
  { name: "in a scheduled run for the DM", like: "dm", askerIn: scheduling, wayIn: READ, isUnattended: true },
  { name: "in a scheduled run for a channel", like: "owner", askerIn: scheduling, wayIn: READ, isUnattended: true },
  { name: "for the owner in a call", like: "owner", askerIn: speaking, wayIn: OVERHEARD },
  { name: "for a member in a call", like: "member", askerIn: speaking, wayIn: OVERHEARD },
  {
    name: "when Nova speaks unprompted",
    like: "member",
    askerIn: waiting,
    wayIn: "a question that nobody answers",
    isUnattended: true,
    maxCalls: 3,
    // A draft is posted only if it has a word of its topic, and one that is new.
    ending: (mark) => ` ${mark} new${mark}`,
  },
];
