// The script that Task Scheduler runs, in the real PowerShell, with a stand-in for discord-nova.
import assert from "node:assert/strict";
import { join } from "node:path";
import { RETRY_SECONDS } from "../../../cli/service/entry.ts";
import { taskScheduler } from "../../../cli/service/task_scheduler.ts";
import { pinnedPowerShell, POWERSHELL_VARIABLES } from "../../support/packaging/programs.ts";
import { makeHome, runInHome } from "../../support/product.ts";

const AWKWARD = "Zoë's ‘a’ $HOME %PATH% `n & (b)";
/** It fails at its first start. */
const PROGRAM = `#!/bin/sh
printf '%s|' "$SETTING" "$@"; echo
test -e started || { : > started; exit 1; }
`;

Deno.test("the service's script keeps paths as text, and starts Nova again until that works", async () => {
  using home = makeHome({ files: { [`~/${AWKWARD}/nova`]: PROGRAM }, env: POWERSHELL_VARIABLES });
  const program = join(home.path, AWKWARD, "nova");
  Deno.chmodSync(program, 0o755);
  const script = taskScheduler({ name: "nova", home: home.path, variables: {} })
    .define({ command: [program, "--v8-flags=--a=1,--b=2", "listen"], variables: { SETTING: AWKWARD } });
  Deno.writeTextFileSync(join(home.path, "nova.ps1"), script);
  const line = 'function Start-Sleep($Seconds) { "slept $Seconds" }; ./nova.ps1';
  const { stdout, stderr } = await runInHome(["-nop", "-c", line], home, "", { command: pinnedPowerShell(), args: [] });
  const start = `${AWKWARD}|--v8-flags=--a=1,--b=2|listen|--detach|\n`;
  assert.equal(stdout + stderr, `${start}slept ${RETRY_SECONDS}\n${start}`);
});
