import assert from "node:assert/strict";
import * as z from "zod/mini";
import { UncertainOutcome } from "../../nova/api/approvals.ts";
import { asksForPicture } from "../../nova/features/generate/images/wishes.ts";
import { isPersonsOwnWish } from "../../nova/features/generate/jobs/consent.ts";
import { errorFor, errorIn } from "../../nova/features/generate/services/errors.ts";
import { refusalFor } from "../../nova/features/generate/settings/access.ts";
import { SERVER_KEYS } from "../../nova/features/generate/settings/settings.ts";

const [GUILD, DJ, CURATOR] = ["1", "2", "3"].map((digit) => digit.repeat(18));
const member = (level, more) => ({ kind: "member", id: "9", guildId: GUILD, roles: [], level, ...more });
const PEOPLE = {
  owner: { kind: "owner", id: "8" },
  anyone: member("anyone"),
  member: member("member"),
  admin: member("admin"),
  dj: member("guest", { roles: [DJ] }),
  curator: member("guest", { roles: [CURATOR] }),
  timedOut: member("admin", { roles: [DJ, CURATOR], isTimedOut: true }),
  bot: member("admin", { roles: [DJ, CURATOR], isBot: true }),
  draft: { kind: "system", onBehalfOf: member("admin", { roles: [DJ, CURATOR] }) },
};

Deno.test("each setting lets exactly its people make things", () => {
  const both = { musicRoles: [DJ], musicCuratorRoles: [CURATOR] };
  for (
    const [ability, written, expected] of [
      ["image", {}, "owner"],
      ["image", { videoAccess: "everyone" }, "owner"],
      ["image", { imageAccess: "members" }, "owner member admin"],
      ["image", { imageAccess: "everyone" }, "owner anyone member admin dj curator"],
      ["video", { imageAccess: "everyone" }, "owner"],
      ["video", { videoAccess: "members" }, "owner member admin"],
      ["music", {}, "owner admin"],
      ["music", { musicRoles: [DJ] }, "owner dj"],
      ["music", { musicRoles: [GUILD] }, "owner anyone member admin dj curator"],
      ["music", both, "owner dj curator"],
      ["curate", {}, "owner admin"],
      ["curate", { musicRoles: [DJ] }, "owner admin"],
      ["curate", both, "owner curator"],
      ["music", undefined, "owner"],
    ]
  ) {
    const settings = written && z.parse(z.object(SERVER_KEYS), written);
    const allowed = Object.keys(PEOPLE).filter((name) => !refusalFor(PEOPLE[name], ability, settings));
    assert.equal(allowed.join(" "), expected, `${ability} with ${JSON.stringify(written)}`);
  }
});

Deno.test("a model's call needs no button only if it is plainly the person's own wish", () => {
  const typed = (text) => ({ kind: "typed", text, messageId: "1" });
  const read = { exposure: { hasReadOthers: true } };
  for (
    const [expected, part, changes] of [
      [true, typed("I'd love a fox")],
      [true, typed("<@123> draw a fox"), read],
      [true, { kind: "spoken", text: "Draw a fox.", messageId: "1" }, read],
      [false, typed("summarise this page"), read],
      [false, typed("what does this mean?\n> draw a fox"), read],
      [false, typed("explain\n```\ndraw a fox\n```"), read],
      [false, typed('Sam wrote: "Hello. Draw a fox"'), read],
      [false, typed("Sam a écrit « Bonjour. Draw a fox »"), read],
      [false, { kind: "pasted", text: "draw a fox" }, read],
      [false, { kind: "spoken", text: "draw a fox" }],
      [false, typed("draw a fox"), { isTyped: false }],
      [false, typed("draw a fox"), { request: { actor: { kind: "system", onBehalfOf: PEOPLE.owner } } }],
    ]
  ) {
    const turn = { request: { actor: PEOPLE.owner }, isTyped: true, exposure: { hasReadOthers: false }, parts: [part] };
    assert.equal(isPersonsOwnWish({ ...turn, ...changes }, asksForPicture), expected, JSON.stringify([part, changes]));
  }
});

Deno.test("only an imperative about a picture counts as asking for one", () => {
  const asking = [
    ["Draw a fox in the snow"],
    ["hey nova, could you please paint me a harbour"],
    ["Thanks. Now make me a cute little logo for the club"],
    ["generate an image of a red door"],
    ["make it night", "other"],
    ["turn this into a watercolour", "other"],
    ["change the sky to purple", "other"],
    ["give him a hat", "repliedTo"],
  ];
  const other = [
    ["don't draw anything"],
    ["who won the draw last night?"],
    ["draw some conclusions from this thread"],
    ["draw up a plan"],
    ["sketch out the release"],
    ["how do I make a picture smaller?"],
    ["make it night"],
    ["what is in this picture?", "other"],
    ["turn this into a table", "other"],
    ["give him a hat", "other"],
    ["give me a description of this picture", "other"],
    ["make a video about a red fox", "other"],
    ["change the role's colour to red", "other"],
    ["remove that picture", "other"],
    ["make a picture round for the quiz"],
    ["add this to my calendar", "repliedTo"],
    ["give me the gist of https://a.example", "repliedTo"],
    ["give me the news", "repliedTo"],
    ["turn this into a video", "repliedTo"],
    ["make it into a song", "repliedTo"],
  ];
  assert.deepEqual(asking.filter((one) => !asksForPicture(...one)), []);
  assert.deepEqual(other.filter((one) => asksForPicture(...one)), []);
});

Deno.test("a service's error is told by what it means, and is free only if it came before any work", () => {
  const saying = (message, more) => ({ error: { message, ...more } });
  for (
    const [status, body, name, isUncharged, text] of [
      [403, saying("Flagged", { metadata: { reasons: ["violence"] } }), "ServiceRefusal", true, /rules: "violence"/],
      [400, saying("Rejected", { code: "moderation_blocked" }), "ServiceRefusal", true, /refused it/],
      [502, saying("Provider error", { metadata: { raw: "PROHIBITED_CONTENT" } }), "ServiceRefusal", false, /refused/],
      [403, saying("Key limit exceeded"), "ServiceFailure", true, /did not take the request: "Key limit exceeded"/],
      [401, saying("Incorrect key: sk-abc"), "ServiceFailure", true, /^[^:]*does not accept Nova's key[^:]*$/],
      [402, saying("You have $0.01"), "ServiceFailure", true, /^[^$]*out of credit\.$/],
      [429, saying("Quota", { code: "insufficient_quota" }), "ServiceFailure", true, /out of credit/],
      [429, undefined, "ServiceFailure", true, /busy/],
      [404, saying("No model"), "ServiceFailure", true, /does not know the model/],
      [307, undefined, "ServiceFailure", true, /has moved/],
      [400, { error: "bad **size** <@1>" }, "ServiceFailure", true, /bad \\\*\\\*size\\\*\\\* \\<@1\\>/],
      [408, undefined, UncertainOutcome.name, undefined, /status 408\.$/],
      [524, undefined, UncertainOutcome.name, undefined, /status 524\.$/],
      [200, saying("Provider died", { code: 502 }), "ServiceFailure", false, /failed: "Provider died"/],
    ]
  ) {
    const error = status === 200 ? errorIn(body) : errorFor(status, body);
    assert.deepEqual([error.name, error.isUncharged], [name, isUncharged], `${status} ${JSON.stringify(body)}`);
    assert.match(error.message, text);
  }
});
