// The server of Lanternfall, a made-up open-source game, with a day and a bit of history.
import { png } from "./emulator/mod.ts";
import { pdf } from "./pdf.ts";

const HOUR = 3_600_000;

const PEOPLE = {
  wren: "Wren Lamplighter",
  moss: "mossbyte",
  quill: "Quillfeather",
  pixel: "Pixel Otter",
  tadpole: "tadpole.exe",
  juniper: "Juniper Glitch",
  badger: "Bitwise Badger",
  comet: "Sleepy Comet",
  noodle: "noodleknight",
  fig: "Fig Newtonian",
};

const picture = (name, description) => ({ name, description, bytes: png(640, 360) });

const FAILED_BUILD = {
  title: "Nightly build failed on Windows",
  description: "`save_migration::loads_0_8_world` timed out after 60 s.",
  color: 0xd83c3e,
  fields: [{ name: "Branch", value: "main", inline: true }, { name: "Commit", value: "`4be91c7`", inline: true }],
  footer: { text: "Run 2184" },
};

const BUILD_CARD = {
  type: 17,
  accent_color: 0x3ba55d,
  components: [
    { type: 10, content: "## 0.9.0-rc1 is ready to test" },
    { type: 10, content: "Linux, macOS and Windows all passed. 41 changes since 0.8.3, from 12 contributors." },
    { type: 14 },
    { type: 1, components: [{ type: 2, label: "Download", url: "https://lanternfall.example/builds/0.9.0-rc1" }] },
  ],
};

const SYSTEM_REPORT = `Lanternfall 0.9.0-rc1 system report
Display: 2560 x 1440 at 144 Hz, vertical sync off
Water reflections: high`;

const CRASH_LOG = `[info] loading world "Emberhollow" (format 8)
[info] migrating 212 chests
[error] chest 187: slot 24 is out of range for a 24-slot chest
`;

// A line is [place, speaker, text, extras]. `as` labels it for a later `replyTo` or `forward`, and `@name` is a mention.
// `thread` starts a thread from the line and `ticket` opens a forum post with it; the line's `as` then names that place.
const YESTERDAY = [
  ["announcements", "wren", "Feature freeze for 0.9 starts now. Only fixes go into main until the release is out.", {
    pin: true,
    reactions: { "🧊": 14 },
  }],
  ["general", "wren", "New here? Builds are at https://lanternfall.example/builds and bugs go in the help forum.", {
    pin: true,
  }],
  ["general", "comet", "finally reached the Drowned Library and I am not okay"],
  ["general", "noodle", "did you find out what the bell does"],
  ["general", "comet", "I found out what the bell does."],
  ["general", "fig", "a rite of passage", { reactions: { "🔔": 5 } }],
  ["help", "comet", "My controller works in the menus but not once I'm in a cave. Linux, wired pad.", {
    as: "controller",
    ticket: ["Controller stops working in caves", "bug", "solved"],
  }],
  ["controller", "badger", "Do you have a second device plugged in? We pick the first one that reports an axis."],
  ["controller", "comet", "...my racing pedals. Unplugged them and it's fine"],
  ["dev", "moss", "Lighting rewrite is merged. Shadows take 3 ms a frame on my old laptop, down from 11.", {
    reactions: { "🚀": 8 },
  }],
  ["dev", "badger", "Nice. Does it still leak through diagonal walls?", { as: "leak" }],
  ["dev", "moss", "Only where two walls touch at a single corner. I can live with that for 0.9.", { replyTo: "leak" }],
  ["dev", "quill", "Strings are frozen too. Translators, this is your thread.", {
    as: "translations",
    thread: "Translations for 0.9",
  }],
  ["translations", "fig", "Taking Portuguese again"],
  ["translations", "juniper", "German is at 80%, the item names are slow going"],
  ["art", "pixel", "Sketching the moth boss tonight. Aiming for majestic, currently at 'damp towel'."],
  ["art", "juniper", "a damp towel would be terrifying at that size"],
  ["help", "noodle", "Could the map remember my markers between runs? I redraw the same three every time.", {
    as: "markers",
    ticket: ["Keep map markers between runs", "idea"],
  }],
  ["markers", "wren", "I like it. Too late for 0.9, but it's on the list for the next one."],
];

const TODAY = [
  ["builds", null, "", { as: "failure", webhook: "Forge CI", embeds: [FAILED_BUILD] }],
  ["general", "noodle", "morning, cave dwellers"],
  ["general", "comet", "is it morning. I said one more run and now there are birds"],
  ["general", "fig", "how deep did you get?"],
  ["general", "comet", "floor 19, then I threw my lantern at a bat. My only lantern", { reactions: { "💀": 7 } }],
  ["general", "noodle", "did you at least hit the bat"],
  ["general", "comet", "I would rather not say"],
  ["dev", "badger", "", { forward: "failure" }],
  ["dev", "badger", "Third night in a row, so I've stopped believing it's flaky."],
  ["dev", "moss", "Windows only? Smells like a file that we still have open.", {
    as: "migration",
    thread: "Save migration hangs on Windows",
  }],
  ["migration", "badger", "Reproduced in a VM. It hangs right after writing the backup."],
  ["migration", "moss", "We rename the old save while the reader still holds it. Linux doesn't mind, Windows does."],
  ["migration", "badger", "And the retry loop has no limit, so it waits for itself forever. Lovely."],
  [
    "help",
    "tadpole",
    "The nightly crashes as soon as I load my 0.8 world. It's 60 hours old, please tell me it isn't gone.",
    {
      as: "crash",
      ticket: ["Crash when loading an old world", "bug"],
      files: [{ name: "crash.log", bytes: CRASH_LOG }],
    },
  ],
  [
    "crash",
    "moss",
    "It isn't gone: we make a backup before touching anything. Did you ever use the bigger chests mod?",
  ],
  ["general", "tadpole", "hi all, just joined. been playing for months and only now found out there's a server"],
  ["general", "wren", "Welcome @tadpole! Sorry that a crash is what brought you here."],
  ["general", "noodle", "", { stickers: ["lantern wave"] }],
  ["art", "pixel", "Moth boss, second pass. Less towel?", {
    as: "moth",
    files: [picture("moth_boss.png", "A pale moth circling a lantern")],
    reactions: { "😍": 11, lantern: 4 },
  }],
  ["art", "juniper", "Oh, the eye spots are the lantern's reflection. That's so good", { replyTo: "moth" }],
  ["art", "wren", "Love it. Will the wings read against the ice caves? Both are very pale."],
  ["art", "pixel", "Hm, no. I'll give them a warm rim light."],
  ["art", "fig", "can we pet it"],
  ["art", "pixel", "once"],
  ["migration", "moss", "Fix is just this:\n```rust\ndrop(reader);\nfs::rename(&old_path, &backup_path)?;\n```"],
  ["migration", "badger", "Fifty runs, no hang. I capped the retries at five as well. Merging.", {
    reactions: { "🎉": 3 },
  }],
  ["builds", null, "", {
    webhook: "Forge CI",
    embeds: [{
      title: "Build passed on all platforms",
      description: "Close the old save before renaming it",
      color: 0x3ba55d,
    }],
  }],
  ["dev", "wren", "With Windows green again, can we settle the release date for 0.9? People keep asking.", {
    as: "when",
  }],
  ["dev", "moss", "I'd go this Friday. What's left is small.", { replyTo: "when" }],
  ["dev", "quill", "Friday is tight for translations. German and Japanese both need the weekend."],
  ["dev", "badger", "Also, our last Friday release had me patching on a train on Saturday."],
  ["dev", "moss", "That was one time"],
  ["dev", "badger", "It was a long train", { reactions: { "😂": 6 } }],
  [
    "dev",
    "juniper",
    "And there's the chest crash in the forum. I don't want to ship something that scares people about their saves.",
  ],
  ["dev", "moss", "Fair, that one's a blocker. I need a day for it."],
  ["dev", "wren", "So: a candidate today, testing over the weekend, ship next Tuesday?"],
  ["dev", "quill", "Tuesday works."],
  ["dev", "pixel", "The moth will be done by then."],
  ["dev", "moss", "Fine by me."],
  [
    "dev",
    "wren",
    "Decided: the 0.9 release is next Tuesday at 17:00 UTC. @moss has the chest crash, @quill the notes, @badger the builds.",
    { as: "decision", pin: true, reactions: { "✅": 6, lantern: 3 } },
  ],
  ["staff", "wren", "Keep the secret ending out of the release notes, please."],
  ["staff", "quill", "What secret ending?"],
  [
    "announcements",
    "wren",
    "**Lanternfall 0.9 arrives next Tuesday**, with new lighting, the ice caves and one very large moth. A test build is coming today.",
    { reactions: { "🎉": 32, lantern: 18 } },
  ],
  ["general", "fig", "", { forward: "decision" }],
  ["general", "fig", "IT HAS A DATE"],
  ["general", "noodle", "I feel a cold coming on. Around Tuesday"],
  ["general", "comet", "will seeds from 0.8 give the same caves?", { as: "seeds" }],
  ["general", "moss", "Down to floor 10, yes. Below that the ice caves shuffle things.", { replyTo: "seeds" }],
  ["general", "comet", "rip my speedrun route"],
  ["general", "juniper", "", {
    poll: {
      question: "What should we call 0.9?",
      answers: ["Cold Light", "Moth to a Flame", "The Damp Towel Update"],
      votes: [9, 14, 21],
    },
  }],
  ["general", "wren", "I reserve the right to ignore this poll."],
  ["general", "noodle", "the people have spoken, Wren", { reactions: { "🗳️": 4 } }],
  ["translations", "juniper", "Is 'wick' the string in the lamp or the upgrade currency? German needs two words."],
  ["translations", "quill", "Both, sorry. I'll split the key."],
  ["translations", "fig", "Portuguese is done. 'Gloomcap' took longer than the entire tutorial"],
  ["help", "fig", "Where do mods go on macOS? The wiki says next to the game, but that's inside the app bundle.", {
    as: "mods",
    ticket: ["Mods folder on macOS", "question", "solved"],
  }],
  ["mods", "quill", "Options, then Mods, then Open folder. I've corrected the wiki, thanks."],
  ["builds", "forgebot", "", { components: [BUILD_CARD] }],
  ["dev", "badger", "rc1 is up. Please try it with your oldest, strangest saves."],
  ["dev", "quill", "First draft of the release notes. Shout if I've missed your change.", {
    files: [{
      name: "notes-0.9.md",
      bytes: "# 0.9\n\n- Faster, softer lighting\n- Ice caves from floor 11\n- The moth\n",
    }],
  }],
  ["dev", "juniper", "The colour-blind palette isn't in there"],
  ["dev", "quill", "Added, and moved to the top where it belongs."],
  ["playtest", "juniper", "Starting an rc1 co-op run, room for two more"],
  ["playtest", "noodle", "in. no mic today, I'll type"],
  ["playtest", "juniper", "seed is FROST-4471"],
  ["playtest", "noodle", "you're sliding on my screen but standing still on yours?"],
  ["playtest", "badger", "Ice friction isn't synced, then. Writing it down."],
  ["playtest", "noodle", "please keep it, it's very funny"],
  ["crash", "tadpole", "Yes, ages ago, then I removed it. Is there a way to get the extra items back out?"],
  ["art", "pixel", "With the rim light, on ice.", {
    files: [picture("moth_on_ice.png", "The moth, edged in orange, over a frozen lake")],
    reactions: { "🔥": 9 },
  }],
  ["art", "wren", "That's the store banner, right there."],
  ["art", "comet", "new wallpaper, thank you"],
  ["help", "comet", "On rc1 the lantern flickers hard whenever I stand in water. 144 Hz monitor, if that matters.", {
    as: "flicker",
    ticket: ["Lantern flickers in water", "bug"],
    files: [picture("flicker.png", "Bands of light across a flooded room"), {
      name: "system-report.pdf",
      bytes: pdf([SYSTEM_REPORT]),
    }],
  }],
  ["general", "tadpole", "tried the test build on a new world and the shadows are unreal"],
  ["general", "fig", "my laptop fan didn't even start. I thought it had died"],
  ["general", "moss", "That's the nicest thing anyone has said about my code.", { reactions: { "❤️": 8 } }],
  ["general", "comet", "any tips for the ice floors? I keep skating into pits"],
  ["general", "juniper", "Drop ash behind you, it gives grip. Or ||melt a path with the lantern||"],
  ["general", "comet", "you are assuming I still have the lantern"],
  ["dev", "badger", "From the playtest: ice friction is out of sync in co-op. Small fix, Tuesday is safe."],
  ["dev", "moss", "Chest crash is understood too. Items in slots that no longer exist will drop on the floor."],
  ["dev", "wren", "Good day's work. rc2 tomorrow with both, then hands off."],
];

/** Fills the emulator with the community. Today's lines are spread from local midnight up to `now`. */
export function buildCommunity(discord, { now = Date.now() } = {}) {
  const people = Object.fromEntries(
    Object.entries(PEOPLE).map(([name, displayName]) => [name, discord.addPerson(name, { displayName })]),
  );
  const bot = discord.addBot("nova", { owner: people.wren, serverMembers: true });
  const speakers = { ...people, forgebot: discord.addBot("forgebot", { owner: people.badger }) };
  const server = discord.addServer("Lanternfall", { owner: people.wren, members: [bot, ...Object.values(speakers)] });
  const places = addPlaces(server, people);

  const messages = {};
  const midnight = new Date(now).setHours(0, 0, 0, 0);
  const stage = { speakers, places, messages };
  perform(YESTERDAY, midnight - 10 * HOUR, midnight - HOUR, stage);
  perform(TODAY, midnight, now, stage);
  for (const thread of [places.controller, places.migration]) {
    thread.archive({ at: Math.min(thread.messages.at(-1).at + HOUR / 6, now) });
  }
  return { bot, server, people, places, messages };
}

function addPlaces(server, { wren, moss, quill, badger, pixel, juniper }) {
  const artists = server.addRole("Artists", { color: 0xe67e22 });
  const maintainers = server.addRole("Maintainers", { color: 0x3498db, permissions: ["ManageThreads", "PinMessages"] });
  for (const person of [pixel, juniper]) server.join(person, { roles: [artists] });
  for (const person of [wren, moss, quill, badger]) server.join(person, { roles: [maintainers] });
  server.addEmoji("lantern");
  server.addSticker("lantern wave");

  const [camp, workshop] = ["Camp", "Workshop"].map((name) => server.addChannel(name, { type: "category" }));
  const maintainersOnly = (channel, permission) =>
    channel.overwrite(server.everyone, { deny: [permission] }).overwrite(maintainers, { allow: [permission] });
  return {
    announcements: maintainersOnly(
      server.addChannel("announcements", { type: "announcement", parent: camp }),
      "SendMessages",
    ),
    general: server.addChannel("general", { parent: camp, topic: "Runs, tips and tall tales. Mark your spoilers." }),
    help: server.addChannel("help", { type: "forum", parent: camp, tags: ["bug", "question", "idea", "solved"] }),
    playtest: server.addChannel("Playtest", { type: "voice", parent: camp }),
    dev: server.addChannel("dev", { parent: workshop, topic: "Engine, tools and planning" }),
    art: server.addChannel("art", { parent: workshop, topic: "Work in progress is welcome" }),
    builds: server.addChannel("builds", { parent: workshop, topic: "Reports from the build machines" }),
    staff: maintainersOnly(server.addChannel("staff", { parent: workshop }), "ViewChannel"),
  };
}

function perform(script, start, end, { speakers, places, messages }) {
  script.forEach(([place, speaker, line, { as, pin, thread, ticket, replyTo, forward, ...rest } = {}], index) => {
    // Uneven gaps look like people; the wobble stays inside the line's own slot, so the order holds.
    const at = Math.floor(start + (end - start) * (index + 0.5 + 0.45 * Math.sin(index * 7)) / script.length);
    const text = line.replaceAll(/@(\w+)/g, (_, name) => `<@${speakers[name].id}>`);
    const extras = { ...rest, at, replyTo: messages[replyTo], forward: messages[forward] };
    if (ticket) {
      const [title, ...tags] = ticket;
      places[as] = places[place].addPost(speakers[speaker], title, text, { ...extras, tags });
      return;
    }
    const message = places[place].post(speakers[speaker], text, extras);
    if (as) messages[as] = message;
    if (pin) message.pin({ at });
    if (thread) places[as] = places[place].addThread(thread, { from: message });
  });
}
