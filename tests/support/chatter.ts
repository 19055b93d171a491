const HANDLES = ["alice", "marco_r", "juniper", "devon.k", "sam", "pixelfox", "noor", "tobias92"];
const LINES = [
  "has anyone tried the new build yet?",
  "Yes, it starts fine here but the settings page is blank.",
  "same",
  "I think that's the cache again. Clear it and reload.",
  "ok that fixed it, thanks!",
  "Can we move the call to Thursday? I'm travelling tomorrow.",
  "works for me",
  "Does the export keep the original file names, or does it number them?",
  "lol",
  "I wrote the steps down so that we don't have to work them out again next time.",
];

/** Eight people, with the kinds of handle that people choose. */
export function addCrowd(discord, server) {
  const people = HANDLES.map((handle) =>
    discord.addPerson(handle, { displayName: handle.replace(/^./, (c) => c.toUpperCase()) })
  );
  for (const person of people) server.join(person);
  return people;
}

/** Ordinary chat, evenly spread over a period. Every fifth message is a reply. */
export function chatter(channel, people, count, from, to) {
  const messages = [];
  for (let index = 0; index < count; index++) {
    const extras = {
      at: Math.floor(from + (to - from) * index / count),
      replyTo: index % 5 === 4 ? messages.at(-2) : undefined,
    };
    messages.push(channel.post(people[index * 3 % people.length], LINES[index % LINES.length], extras));
  }
  return messages;
}
