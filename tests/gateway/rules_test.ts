import assert from "node:assert/strict";
import { PermissionFlagsBits as Bit } from "discord-api-types/v10";
import * as fc from "../packages/fast_check.ts";
import { chooseWindow } from "../../gateway/activity/window.ts";
import { linkTo, parseLink } from "../../gateway/protocol/links.ts";
import { permissionsIn, permissionsOf } from "../../gateway/protocol/permissions.ts";
import { idAt, timeOf } from "../../gateway/protocol/snowflake.ts";
import { isMediaUrl } from "../../gateway/rest/download.ts";
import { readTime } from "../../gateway/time/time.ts";

const clock = { now: Date.parse("2026-03-29T10:00:00Z"), timeZone: "Europe/Berlin" };
const iso = (ms) => ms && new Date(ms).toISOString().slice(0, 16);

Deno.test("times are read in the owner's zone, on a day when the clocks change too", () => {
  const cases = {
    "2026-03-29": "2026-03-28T23:00",
    "2026-03-29T12:00": "2026-03-29T10:00",
    "2026-03-29 12:00:30.5": "2026-03-29T10:00",
    "2026-03-29T12:00Z": "2026-03-29T12:00",
    "2026-03-29T12:00:00.000-0500": "2026-03-29T17:00",
    "3h": "2026-03-29T07:00",
    " 2D ago": "2026-03-27T10:00",
    "1.5h": "2026-03-29T08:30",
    "Yesterday": "2026-03-27T23:00",
  };
  for (const [written, expected] of Object.entries(cases)) {
    assert.equal(iso(readTime(written, clock)), expected, written);
  }
  for (const written of ["01/02/2026", "2026-02-30", "2026-03-29T25:00", "3", "+3h", "", "2026-03-29Z"]) {
    assert.equal(readTime(written, clock), undefined, written);
  }
});

Deno.test("since beats day, which beats hours", () => {
  const window = (words) => Object.values(chooseWindow({ hours: 2, ...words }, clock)).slice(0, 2).map(iso).join(" ");
  assert.equal(window({}), "2026-03-29T08:00 2026-03-29T10:00");
  assert.equal(window({ until: "1h" }), "2026-03-29T07:00 2026-03-29T09:00");
  assert.equal(window({ day: "yesterday" }), "2026-03-27T23:00 2026-03-28T23:00");
  assert.equal(window({ day: "yesterday", since: "7d", until: "2027-01-01" }), "2026-03-22T10:00 2026-03-29T10:00");
  assert.throws(() => window({ since: "1h", until: "2h" }), /window is empty/);
});

Deno.test("links and IDs survive a round trip", async () => {
  const id = fc.bigInt({ min: 10n ** 16n, max: 2n ** 63n - 1n }).map(String);
  await fc.assert(
    fc.property(id, id, id, (guildId, channelId, messageId) => {
      assert.deepEqual(parseLink(linkTo(guildId, channelId, messageId)), { guildId, channelId, messageId });
      assert.equal(timeOf(idAt(timeOf(messageId))), timeOf(messageId));
    }),
    { seed: 1 },
  );
  assert.equal(timeOf("175928847299117063"), Date.parse("2016-04-30T11:18:25.796Z"));
  const path = "/channels/123456789012345678/123456789012345678";
  for (
    const start of [
      "http://discord.com",
      "https://discord.com.example",
      "https://discord.com@example.com",
      "https://discord.com:8",
    ]
  ) {
    assert.equal(parseLink(start + path), undefined, start);
  }
});

Deno.test("only Discord's own media hosts, over HTTPS, count as such", () => {
  const allowed = (address) => isMediaUrl(new URL(address), "https://discord.com/api");
  for (const host of ["cdn.discordapp.com", "media.discordapp.net", "images-ext-12.discordapp.net"]) {
    assert.ok(allowed(`https://${host}/a`));
  }
  const refused = [
    "http://cdn.discordapp.com",
    "https://cdn.discordapp.com:8443",
    "https://cdn.discordapp.com.example",
    "https://u@cdn.discordapp.com",
    "https://x.discordapp.net",
  ];
  for (const address of refused) assert.ok(!allowed(address), address);
});

Deno.test("permissions follow Discord's order: everyone, then all roles together, then the member", () => {
  const { ViewChannel: view, SendMessages: send, Administrator } = Bit;
  const guild = {
    id: "g",
    owner_id: "owner",
    roles: [["g", view | send], ["a", 0n], ["b", 0n], ["admin", Administrator]].map(([id, bits]) => ({
      id,
      permissions: `${bits}`,
    })),
  };
  const allow = (id) => ({ id, allow: `${view}`, deny: "0" });
  const deny = (id) => ({ id, allow: "0", deny: `${view}` });
  const sees = (overwrites, roles = ["a", "b"], id = "me") =>
    Boolean(permissionsOf({ user: { id }, roles }, guild, { permission_overwrites: overwrites }) & view);

  assert.deepEqual([sees([]), sees([deny("g")]), sees([allow("a"), deny("g")])], [true, false, true]);
  assert.deepEqual([sees([allow("a"), deny("b")]), sees([deny("me"), allow("a")]), sees([deny("a")], [])], [
    true,
    false,
    true,
  ]);
  assert.deepEqual([sees([deny("me")], ["admin"]), sees([deny("g")], [], "owner")], [true, true]);
  assert.equal(
    permissionsOf({ user: { id: "me" }, roles: [], communication_disabled_until: "2999-01-01T00:00:00Z" }, guild),
    view,
  );
  assert.deepEqual(permissionsIn(1n << 30n), ["ManageGuildExpressions"]);
});
