import assert from "node:assert/strict";
import { ArchiveError } from "../../archive/file.ts";
import { WriteQueue } from "../../archive/write_queue.ts";
import { withDeadline } from "../support/emulator/waiters.ts";

Deno.test("a locked archive's queue keeps 10,000 writes in order, and reports the next", async () => {
  const [written, errors, caughtUp] = [[], [], Promise.withResolvers()];
  let isLocked = true;
  using queue = new WriteQueue({
    onBlocked() {},
    onCaughtUp: caughtUp.resolve,
    onError: ({ message }) => errors.push(message),
  });
  const add = (number) =>
    queue.add(() => {
      if (isLocked) throw new ArchiveError(new Error("database is locked"));
      written.push(number);
    });
  const numbers = Array.from({ length: 10_000 }, (_, index) => index);
  numbers.forEach(add);
  assert.deepEqual(errors, []);
  add(10_000);
  assert.match(errors.join(), /locked for too long/);
  isLocked = false;
  await withDeadline(caughtUp.promise, "the queue to catch up");
  assert.deepEqual(written, numbers);
});
