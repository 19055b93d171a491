// What the owner gets when Codex or Claude Code fails in a turn.
import assert from "node:assert/strict";
import { toAgentError as explainClaude } from "../../agents/claude/session.ts";
import { toAgentError as explainCodex } from "../../agents/codex/session.ts";
import { AnswerText } from "../../nova/core/turns/answer_text.ts";

Deno.test("a key that is refused is reported in the service's words, beside the advice to log in", () => {
  const failures = [
    explainClaude({ api_error_status: 401, result: "That key was revoked." }),
    explainCodex({ codexErrorInfo: "unauthorized", message: "That key was revoked." }, []),
  ];
  for (const { message } of failures) assert.match(message, /key was refused: "That key was revoked"\. .*login"/);
});

Deno.test("a message that breaks off before its first word does not take the whole one before it", async () => {
  const sent = [];
  const answer = new AnswerText({ say: (text) => sent.push(text) });
  for (const text of ["One.", "Two.\n\nThree."]) {
    answer.write(text);
    answer.endDraft();
    assert.ok(answer.dropDraft());
  }
  await answer.close("finished");
  assert.deepEqual(sent, ["One.", "Two.", "Three."]);
});
