import type { AppResult, AppTool, ConnectedApps } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Nova } from "../../core/environment.ts";

const MONEY =
  /\b(pay|payments?|payouts?|payroll|bills?|billing|invoices?|charges?|refunds?|checkout|purchases?|buy|subscriptions?|money|funds|wallets?|withdraw(al)?s?|(place|create|submit) order|(credit|debit) cards?|(wire|bank|create|send|make) transfers?|transactions?|stripe|paypal|venmo|wise|square|coinbase)\b/;

export type Access = "read" | "approval" | "never";

/** Goes by what a tool is called, not by its description: a mail search may well mention invoices. */
export function accessTo({ name, title, annotations = {}, _meta }: AppTool): Access {
  const called = [name, title, annotations.title, _meta?.connector_name].join(" ");
  const words = [called, called.replace(/(?<=[a-z])(?=[A-Z])/g, " ")].join(" ").toLowerCase().replace(/[^a-z]+/g, " ");
  if (MONEY.test(words)) return "never";
  return annotations.readOnlyHint === true && annotations.destructiveHint !== true ? "read" : "approval";
}

export function openApps({ agents, plan }: Nova): ConnectedApps {
  if (!plan.configuration.settings.apps) throw new UserError("Connected apps are off: `apps` is false in nova.json.");
  const apps = agents.names.map((name) => agents.get(name).apps).find(Boolean);
  if (!apps) throw new UserError("Connected apps need the Codex back end.");
  return apps;
}

/** Codex runs any tool that it is asked to, so every call passes here first, against the list as it is now. */
export async function assertAccess(
  nova: Nova,
  name: string,
  wanted: Exclude<Access, "never">,
  signal: AbortSignal,
): Promise<void> {
  const tool = (await openApps(nova).list(signal)).find((one) => one.name === name);
  if (!tool) throw new UserError("No connected app has that tool.");
  const access = accessTo(tool);
  if (access === "never") throw new UserError("Payment and billing tools are never used.");
  if (access === "approval" && wanted === "read") {
    throw new UserError("That tool is not marked read-only, so it runs only as an approved action.");
  }
}

export async function readFromApp(nova: Nova, name: string, input: object, signal: AbortSignal): Promise<AppResult> {
  await assertAccess(nova, name, "read", signal);
  return openApps(nova).call(name, input, signal);
}

export function textOf({ content = [] }: AppResult): string {
  return content.flatMap(({ text, resource }) => text ?? resource?.text ?? []).join("\n");
}

/** Its structured content, or else its text, as JSON if it is that. */
export function dataOf(result: AppResult): unknown {
  try {
    return result.structuredContent ?? JSON.parse(textOf(result));
  } catch {
    return textOf(result);
  }
}
