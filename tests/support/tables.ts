import assert from "node:assert/strict";
import { UserError } from "../../host/user_error.ts";

/** Asserts that `read` gives each key of `table` its value, or refuses it with a message that a pattern matches. */
export async function assertTable(table, read) {
  const wrong = [];
  for (const [text, expected] of Object.entries(table)) {
    const got = await Promise.try(read, text).catch((error) => error);
    const isRight = expected instanceof RegExp
      ? got instanceof UserError && expected.test(got.message)
      : got === expected;
    if (!isRight) wrong.push(`${JSON.stringify(text)} gave ${got}, not ${expected}`);
  }
  assert.ok(wrong.length === 0, wrong.join("\n"));
}
