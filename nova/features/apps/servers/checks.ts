import { offerNearMatches } from "../../../../gateway/names/match.ts";
import { Clock } from "../../../../host/clock.ts";
import { type Finding, findingFromError } from "../../../../host/finding.ts";
import type { RunCommand } from "../../../../host/sandbox/messages.ts";
import { messageOf } from "../../../../host/user_error.ts";
import { countOf } from "../../../api/wording.ts";
import type { ServerPlan } from "./plan.ts";
import { secretsRedactor } from "./secrets.ts";
import { McpServer, type ServerDependencies } from "./server.ts";

/** Long enough for most first downloads, which Nova is then spared. */
const PATIENCE_MS = 90_000;

/** Connects to each server, and counts its tools. */
export async function checkServers(plans: ServerPlan[], runCommand: RunCommand): Promise<Finding[]> {
  const clock = new Clock();
  const redact = secretsRedactor(plans.flatMap(({ secrets }) => secrets));
  const dependencies = { runCommand, clock, redact, patienceMs: PATIENCE_MS };
  const findings = await Promise.all(plans.map((plan) => checkServer(plan, dependencies)));
  clock.cancelAll();
  return findings.flat();
}

async function checkServer(plan: ServerPlan, dependencies: ServerDependencies): Promise<Finding[]> {
  const { name, target, allow, deny, only = [], warnings } = plan;
  const check = `MCP server ${name}`;
  const correctIt = `Correct mcpServers.${name} in nova.json.`;
  if ("problem" in target) return [findingFromError(check, "fail", target.problem, correctIt)];
  const server = new McpServer(plan, dependencies);
  try {
    const tools = await server.list(new AbortController().signal);
    const readOnly = tools.filter(({ annotations }) => annotations?.readOnlyHint).length;
    const detail = `${countOf(tools.length, "tool")}, ${readOnly} marked read-only`;
    // A misspelt name in `deny` would leave its tool in use.
    const unknown = [...new Set([...allow, ...deny, ...only])].filter((one) => !tools.some(({ name }) => name === one));
    const unknownWarnings = unknown.map((one) => {
      const near = offerNearMatches(tools, one, ({ name }) => [name], ({ name }) => name);
      return `It offers no tool named ${one}. ${near}Check the names in its allow and deny.`;
    });
    return [
      { check, status: tools.length > 0 ? "ok" : "warn", detail },
      ...[...warnings, ...unknownWarnings]
        .map((warning) => findingFromError(check, "warn", warning, correctIt)),
    ];
  } catch (error) {
    const message = messageOf(error).replace(`The MCP server "${name}"`, "It");
    const [, cause = message, said] = /^(.*?) (It said: .*)$/.exec(message) ?? [];
    const tryIt = "program" in target ? "Run its command in a terminal to see all that it prints." : undefined;
    const finding = findingFromError(check, "fail", cause, tryIt ?? "Check its url, and that the server is running.");
    return [{ ...finding, detail: [finding.detail, said].filter(Boolean).join(" ") }];
  } finally {
    await server[Symbol.asyncDispose]();
  }
}
