// Times that a program could send to version 3.0.0, with the moments that they meant there.
import assert from "node:assert/strict";
import { addSchedule } from "../support/clock.ts";
import { openNova } from "../support/nova.ts";

Deno.test("an MCP client's times mean what they did in 3.0.0", async () => {
  await using nova = await openNova({ now: "2027-03-24T15:20Z" });
  const times = {
    "3:00": "03-25T03:00",
    "17:30": "03-24T17:30",
    "tomorrow 5:30": "03-25T05:30",
    "friday 7:15": "03-26T07:15",
    "5:30 tomorrow": "03-25T05:30",
    "tomorrow 5:30 pm": "03-25T17:30",
    "friday 5pm": "03-26T17:00",
    "in 2 days": "03-26T09:00",
    "2027-04-01 05:30": "04-01T05:30",
    "2027-04-01T05:30:00+02:00": "04-01T03:30",
  };
  for (const [runAt, moment] of Object.entries(times)) {
    const { nextRunAt } = await addSchedule(nova, "reminder", { content: "x", runAt });
    assert.equal(new Date(nextRunAt).toISOString().slice(5, 16), moment, runAt);
  }
});
