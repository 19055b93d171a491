// What a stored set holds from version 3.1.0 on, beside all that 3.0.0's has.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { billingOf } from "../support/billing.ts";
import { silentMp3 } from "../support/media_service.ts";
import { said } from "../support/nova.ts";
import { labelsOf, WHOLE_BRIEF } from "../support/songs.ts";

export const NEWER_SETTINGS = {
  generate: { baseUrl: "http://127.0.0.1:8080/api/v1", music: {} },
  voice: { backend: "api", endpoint: "http://127.0.0.1:8080/v1/audio/transcriptions", model: "ears" },
  speech: { backend: "api", endpoint: "http://127.0.0.1:8080/v1/audio/speech", model: "mouth", voice: "ash" },
  service: {},
  prices: { scripted: { input: 3, output: 15 } },
};

const replyTo = async (nova, words) => (await nova.ask(nova.dm, words)).map(({ content }) => content).join("\n");

export async function writeNewer(nova) {
  const { server, general, bot, alice, discord, use } = nova;
  {
    using billing = billingOf(nova);
    billing.accounts.addMember(billing.customer("Acme", 500_000, server.id), alice.id);
  }
  await replyTo(nova, "My locker's code word is marmalade");
  await replyTo(nova, "nova set quiet hours 22:00-07:00");
  await replyTo(nova, 'nova schedule add {"content":"Count the stars","runAt":"2099-02-01T21:00"}');
  await use(alice, "profile learn", { state: "on" });
  await use(alice, "profile add", { kind: "goal", text: "Learn the harp" });
  await use(server.owner, "note", { user: alice, note: "Runs the book club" });
  await use(server.owner, "knowledge edit", { number: 1, title: "Restart a relay" });
  await use(server.owner, "knowledge restore", { number: 1, version: 1 });
  await use(alice, "voice optout");
  const card = await general.command(server.owner, bot, "song", { about: "rain", title: "Rain", ...WHOLE_BRIEF }).reply;
  card.press(server.owner, labelsOf(card)[0]);
  await discord.until(() => said(general).some(({ content }) => content.includes("🎵")), "the song");
  await use(server.owner, "songs save", { library: "server" });
}

export async function assertNewerIsThere(nova) {
  const { server, alice, use, folder } = nova;
  assert.match(await replyTo(nova, "nova recall marmalade"), /My locker's code word is marmalade/);
  assert.match(await replyTo(nova, "nova settings"), /22:00.*07:00/);
  assert.partialDeepStrictEqual((await nova.order("schedule")).schedules, [
    { kind: "prompt", content: "Count the stars", nextRunAt: Date.UTC(2099, 1, 1, 20) },
  ]);
  assert.match(await replyTo(nova, "nova usage all by model"), /lyria[^]*\$0\.04/);
  assert.match(await use(alice, "credits"), /\*\*Acme\*\* has 496 credits/);
  assert.match(await use(alice, "profile show"), /Learn the harp/);
  assert.match(await use(server.owner, "notes", { user: alice }), /Runs the book club/);
  assert.match(await use(server.owner, "knowledge history", { number: 1 }), /Restart a relay/);
  assert.match(await use(alice, "voice optin"), /^I will transcribe you in calls again/);
  assert.match(await use(server.owner, "songs list"), /Rain/);
  const songs = readdirSync(join(folder, "songs")).map((name) =>
    new Uint8Array(readFileSync(join(folder, "songs", name)))
  );
  assert.deepEqual(songs, [silentMp3()]);
}
