import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { linkTo, parseLink, parseUserLink } from "../../gateway/protocol/links.ts";
import { isId } from "../../gateway/protocol/snowflake.ts";
import { Resolver } from "../../gateway/resolve/resolver.ts";
import { check, id, soup, unlessRefused } from "../support/properties.ts";

const [SERVER, FIRST, SECOND] = ["100000000000000001", "100000000000000002", "100000000000000003"];
/** A voice channel has no archived threads to look through. */
const VOICE = 2;

function resolverOver(serverName, ...channelNames) {
  const channels = channelNames.map((name, index) => ({ id: [FIRST, SECOND][index], name, type: VOICE }));
  return new Resolver({
    discover: () => [{ servers: [{ id: SERVER, name: serverName }] }],
    gather: () => ({ results: [[channels, []]] }),
    route: () => ({ exact: [], candidates: [] }),
    askerId: () => FIRST,
  });
}

const name = soup([..."aBéİßΣ灯#@<>:/.*(\\$ -1", "e\u0301", "👍", "http:", "https://", "constructor"])
  .map((text) => text.trim()).filter(Boolean);

Deno.test("a link names the same place however it was copied", () =>
  check(
    fc.array(id, { minLength: 2, maxLength: 3 }),
    fc.constantFrom(
      "discord.com",
      "ptb.discord.com",
      "canary.discord.com",
      "discordapp.com",
      "canary.discordapp.com",
      "ptb.discordapp.com",
      "Discord.com",
    ),
    fc.constantFrom("", "/", "?jump=1", "#x"),
    fc.constantFrom(["", ""], ["<", ">"], [" ", "\n"]),
    ([guildId, channelId, messageId], host, ending, [before, after]) => {
      const link = before + linkTo(guildId, channelId, messageId).replace("discord.com", host) + ending + after;
      assert.deepEqual(parseLink(link), { guildId, channelId, messageId });
      assert.equal(parseUserLink(`${before}https://${host}/users/${guildId}${ending}${after}`), guildId);
    },
  ));

Deno.test("whatever is given as a server, channel or user is refused or becomes IDs", () => {
  const pieces = [
    "https://discord.com/channels/",
    "https://discord.com/users/",
    SERVER,
    `${SERVER}/`,
    "@me",
    "<#",
    "<@",
    "<@!",
    "(@",
    ..."/.%?#>) 9\\",
  ];
  return check(soup(pieces, 6), async (text) => {
    const resolve = resolverOver("Acme", "general");
    const found = [
      await unlessRefused(() => resolve.server(text)),
      await unlessRefused(() => resolve.user(text)),
      ...Object.values(await unlessRefused(() => resolve.channel(text)) ?? {}),
    ];
    for (const one of found) assert.ok(one === undefined || isId(one), one);
  });
});

Deno.test("an ID or a mention is taken with no request", () =>
  check(id, async (one) => {
    const resolve = new Resolver(undefined);
    for (const text of [one, `<#${one}>`]) assert.equal((await resolve.channel(text)).channelId, one);
    for (const text of [one, `<@${one}>`, `<@!${one}>`]) assert.equal(await resolve.user(text), one);
  }));

Deno.test("a name finds its server or channel, whatever is in it and however its accents are encoded", () =>
  check(name, fc.constantFrom("NFC", "NFD"), async (written, form) => {
    const resolve = resolverOver(written, written, "other");
    const typed = written.normalize(form);
    assert.equal(await resolve.server(typed), SERVER);
    assert.equal((await resolve.channel(`#${typed}`)).channelId, FIRST);
    // With no # before it, that is taken for a broken link.
    if (!/^https?:\/\//.test(typed)) assert.equal((await resolve.channel(typed)).channelId, FIRST);
  }));

Deno.test("two channels of one name are both listed, and neither is chosen", () =>
  check(
    name,
    (written) =>
      assert.rejects(
        resolverOver("Acme", written, written).channel(`#${written}`),
        new RegExp(`${FIRST}[^]*${SECOND}`),
      ),
  ));
