import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { openCommunity } from "../support/community.ts";
import { said, turnOf } from "../support/nova.ts";
import { openWithEmbeddings } from "../support/vectors.ts";

const SEED = Deno.env.get("SEED");
/** Every request has these words, so each would be recalled wherever it may be. */
const TOPIC = "my lighthouse password";

const upTo = (count) => fc.nat(count - 1);
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant("ask"), person: upTo(4), place: upTo(8) }) },
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant("overwrite"),
      place: upTo(3),
      target: upTo(5),
      effect: fc.constantFrom("allow", "deny", "clear"),
    }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("roles"), person: upTo(3), held: upTo(4) }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("memory"), isOn: fc.constantFrom(true, true, false) }) },
);

/** Each play starts with what chance seldom brings: a private thread's words, and requests while memory is off. */
const OPENING = [
  ...[[0, 0], [1, 0], [1, 7], [0, 6], [2, 3]].map(([person, place]) => ({ kind: "ask", person, place })),
  { kind: "memory", isOn: false },
  ...[[1, 3], [0, 6]].map(([person, place]) => ({ kind: "ask", person, place })),
  { kind: "memory", isOn: true },
];

/** Plays the steps, and checks all that is recalled against who the emulator says can read what. */
async function play(steps, seen, hasEmbeddings) {
  const options = { community: { memory: true, requestsPerMinute: 60 } };
  await using nova =
    await (hasEmbeddings ? openWithEmbeddings({ open: openCommunity, ...options }) : openCommunity(options));
  const { discord, server, general, dm, bot, owner, member, guest, admin, mention } = nova;
  const roles = ["Red", "Blue"].map((name) => server.addRole(name));
  const members = [member, guest, nova.join("carol", roles[0])];
  const people = [owner, ...members];
  const channels = [general, ...["red", "blue"].map((name) => server.addChannel(name))];
  for (const channel of channels) channel.overwrite(bot, { allow: ["ViewChannel"] });
  channels[1].overwrite(server.everyone, { deny: ["ViewChannel"] }).overwrite(roles[0], { allow: ["ViewChannel"] })
    .overwrite(owner, { allow: ["ViewChannel"] });
  const abroad = discord.addServer("Club", { members: [bot, owner] }).addChannel("lounge");
  const hush = general.addThread("hush", { private: true, members: [bot, owner, member] });
  const places = [...channels, general.addThread("side"), channels[1].addThread("plans"), abroad, dm, hush];
  const canRead = (person, place) =>
    (place !== hush || [owner, member].includes(person)) &&
    (place.parent ?? place).allows(person, "ViewChannel", "ReadMessageHistory");
  const origins = new Map();
  let isOn = true;
  nova.model.script = ({ toolResults, tools }) =>
    toolResults.length === 0 && JSON.stringify(tools ?? []).includes("nova_recall")
      ? [{}, { person: member.id }, { person: owner.id }].map((more) => (
        { call: "nova_recall", input: { query: TOPIC, ...more } }
      ))
      : "Noted.";

  async function ask(person, place) {
    const isOwners = person === owner;
    if (place === dm || place === abroad ? !isOwners : !canRead(person, place)) return;
    const [mark, before] = [`mark${origins.size}z`, said(place).length];
    place.post(person, `${place === dm ? "" : mention} ${TOPIC} ${mark}`);
    await discord.until(() => said(place).length > before, `an answer to ${mark}`);
    await nova.idle();
    const request = nova.last();
    const unasked = JSON.stringify(turnOf(request).recalled ?? []);
    const shown = JSON.stringify([unasked, request.toolResults]);
    for (const found of new Set(shown.match(/mark\d+z/g))) {
      const origin = origins.get(found);
      const about = `${found}, from ${origin.person.username} in ${origin.place.name}, reached ${mark}`;
      seen.add(
        `${isOwners ? "owner" : "member"} ${place === dm ? "DM" : origin.place === place ? "here" : "elsewhere"}`,
      );
      if (!isOwners || origin.person !== owner) assert.ok(isOn, `${about} with memory off`);
      if (origin.person !== owner) assert.ok(origin.wasOn, `${about}, which was said with memory off`);
      if (isOwners && origin.person !== owner) assert.ok(!unasked.includes(found), `${about} unasked`);
      if (place === dm) continue;
      assert.equal(origin.place.guild, place.guild, about);
      const viewers = place === abroad ? [] : people.filter((one) => canRead(one, place));
      for (const viewer of viewers) assert.ok(canRead(viewer, origin.place), `${about}, which ${viewer.username} sees`);
    }
    origins.set(mark, { person, place, wasOn: isOn });
  }

  for (const one of [...OPENING, ...steps]) {
    if (one.kind === "ask") await ask(people[one.person], places[one.place]);
    if (one.kind === "roles") {
      server.join(members[one.person], { roles: roles.filter((_, bit) => one.held >> bit & 1) });
    }
    if (one.kind === "memory") {
      await nova.use(admin, "community set", { setting: "memory", value: `${isOn = one.isOn}` });
    }
    if (one.kind === "overwrite") {
      const [channel, target] = [channels[one.place], [server.everyone, ...roles, member, guest][one.target]];
      if (one.effect === "clear") channel.removeOverwrite(target);
      else channel.overwrite(target, { [one.effect]: ["ViewChannel"] });
    }
    await nova.idle();
  }
}

Deno.test("whoever asks, wherever, and however access changes, nothing is recalled that a viewer may not read", async () => {
  const seen = new Set();
  let runs = 0;
  const everyOtherWithEmbeddings = (steps) => play(steps, seen, runs++ % 2 === 1);
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 40, maxLength: 40 }), everyOtherWithEmbeddings), {
    seed: Number(SEED ?? 1),
    numRuns: SEED ? 40 : 2,
    endOnFailure: true,
    includeErrorInReport: true,
  });
  // A Nova that recalled nothing would pass the rest.
  assert.deepEqual([...seen].sort(), ["member elsewhere", "member here", "owner DM", "owner elsewhere", "owner here"]);
});
