import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { FixedCommands } from "../../host/sandbox/fixed_commands.ts";
import { readWorktreeChoice } from "../../nova/features/coding/running/worktree_choice.ts";
import { worktreeNameFor } from "../../nova/features/coding/checkout/worktree_names.ts";
import { WORKTREE_KEYS } from "../../nova/features/coding/settings/worktree_plan.ts";
import { makeHome } from "../support/product.ts";
import { lacks } from "../support/systems.ts";

Deno.test("a worktree's name is a few plain words of its request", () => {
  const names = {
    "Can you please fix the login page?": "fix-login-page",
    "Größe der Übersicht ändern": "grosse-der-ubersicht-andern",
    "see https://example.com/a <#123> don't crash": "see-dont-crash",
    "../../x.lock --force": "x-lock-force",
    "internationalisation documentation improvements": "internationalisation",
    ["x".repeat(100)]: "x".repeat(32),
    "修复登录 🙂": "app-2027-06-01",
    "taken": "taken-3",
  };
  for (const [request, name] of Object.entries(names)) {
    assert.equal(worktreeNameFor(request, "App 2027-06-01", new Set(["taken", "taken-2"])), name);
  }
});

Deno.test("worktree: takes a yes, a no, or a name", () => {
  assert.deepEqual(
    ["Yes", "true", "NO", "off", "nova/Fix-it", undefined].map(readWorktreeChoice),
    [true, true, false, false, { name: "fix-it" }, undefined],
  );
});

Deno.test("copy takes no pattern that leads out of the workspace", () => {
  for (
    const pattern of ["../.env", "a/../../b", "a\\..\\b", "..", "/etc/x", "~/.ssh", "C:\\x", "!../x", "", " ", "a\nb"]
  ) {
    assert.ok(!WORKTREE_KEYS.copy.safeParse([pattern]).success, pattern);
  }
  assert.deepEqual(WORKTREE_KEYS.copy.parse([" ./.env ", "a\\b.json", "!a..b"]), [".env", "a/b.json", "!a..b"]);
});

Deno.test({
  name: "a fixed command runs only in a folder that its grant leaves to the caller",
  ignore: lacks("a POSIX shell"),
  async fn() {
    using home = makeHome({ files: { "~/trees/one/x": "", "~/other/x": "" } });
    symlinkSync("../other", `${home.path}/trees/link`);
    const grantOf = (name, takesSubfolder) => ({
      target: "/bin/sh",
      fixed: { name, args: ["-c", "test -e x"], env: {}, cwd: `${home.path}/trees`, takesSubfolder },
    });
    const { run } = new FixedCommands({ run: [grantOf("free", true), grantOf("fixed", false)] });
    const endings = [];
    for (const [name, folder] of [["free", "one"], ["free", "../other"], ["free", "link"], ["fixed", "one"]]) {
      const pipes = { stdin: ReadableStream.from([]), stdout: new WritableStream(), folder };
      const { code, failure } = await run(name, pipes, new AbortController().signal);
      endings.push(code ?? failure);
    }
    assert.deepEqual(endings, [0, ...Array(3).fill("cannot be started (NotCapable)")]);
  },
});
