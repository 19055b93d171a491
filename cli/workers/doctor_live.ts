import { openAccounts } from "../../gateway/account.ts";
import { createLog } from "../../host/log.ts";
import { redactorFor } from "../../host/redact.ts";
import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import type { LiveTask } from "../doctor/command.ts";
import { LiveCheck } from "../doctor/live_check.ts";
import { LiveReport } from "../doctor/live_report.ts";

const INTERRUPTED = 130;

runInSandbox<LiveTask>(async ({ configuration, task: { channel, account, asJson }, onLine }) => {
  const redact = redactorFor(configuration.credentials);
  const stop = new AbortController();
  const report = new LiveReport(stop.signal, (line) => console.error(redact(line)));
  onLine(() => {
    report.tell("Stopping, and deleting the test message.");
    stop.abort();
  });
  const accounts = openAccounts(configuration, createLog(configuration));
  await new LiveCheck(accounts, report, stop.signal).run(channel, account);
  if (!asJson) report.tell("The report below has no token, name, ID or message, so you can paste it anywhere.");
  console.log(report.format(configuration.apiUrl !== "https://discord.com/api", asJson));
  return stop.signal.aborted ? INTERRUPTED : report.ok ? 0 : 1;
});
