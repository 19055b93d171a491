import assert from "node:assert/strict";
import { buildCommunity } from "../support/demo_server.ts";
import { startScene } from "./scene.ts";

for (const [time, hours, seconds] of [["just after midnight", 0, 1], ["late in the evening", 23, 0]]) {
  Deno.test(`the community has a full day to read ${time}`, async () => {
    await using scene = await startScene();
    const now = new Date(2026, 5, 10, hours, 0, seconds).getTime();
    const midnight = new Date(2026, 5, 10).getTime();
    const { bot, server, places: { staff, ...open }, messages } = buildCommunity(scene.discord, { now });
    const read = (path) => scene.call("GET", path, undefined, { headers: { authorization: `Bot ${bot.token}` } });

    const pages = await Promise.all(Object.values(open).map(({ id }) => read(`/channels/${id}/messages?limit=100`)));
    const times = pages.flatMap(({ body }) => body).map(({ timestamp }) => Date.parse(timestamp));
    assert.ok(times.filter((at) => at >= midnight).length > 75);
    assert.ok(Math.min(...times) < midnight && Math.max(...times) <= now);
    assert.ok(open.migration.archived && open.migration.archiveChangedAt >= midnight);
    assert.equal((await read(`/channels/${staff.id}/messages`)).status, 403);
    const hits = (await read(`/guilds/${server.id}/messages/search?content=release`)).body.messages.flat();
    assert.ok(hits.some(({ id }) => id === messages.decision.id));
  });
}
