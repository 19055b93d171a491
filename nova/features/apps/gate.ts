import type { AppResult, AppTool, ConnectedApps } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Models } from "../../api/context.ts";
import type { AppReader } from "../../api/services/app_reader.ts";

/** Words in the name of a tool that handles money. */
const MONEY =
  /\b(pay|payments?|payouts?|payroll|bills?|billing|invoices?|charges?|refunds?|checkout|purchases?|buy|subscriptions?|money|funds|wallets?|withdraw(al)?s?|(place|create|submit) order|(credit|debit) cards?|(wire|bank|create|send|make) transfers?|transactions?|stripe|paypal|venmo|wise|square|coinbase)\b/;

export type AppAccess = "read" | "approval" | "never";

/**
 * What may be done with a tool. This goes by its names and not its description, since a mail search may well mention
 * invoices.
 */
export function accessTo({ name, title, annotations = {}, _meta }: AppTool): AppAccess {
  const called = [name, title, annotations.title, _meta?.connector_name].join(" ");
  const words = [called, called.replace(/(?<=[a-z])(?=[A-Z])/g, " ")].join(" ").toLowerCase().replace(/[^a-z]+/g, " ");
  if (MONEY.test(words)) return "never";
  return annotations.readOnlyHint === true && annotations.destructiveHint !== true ? "read" : "approval";
}

/**
 * Checks each call of an app's tool against the current list of tools. Codex itself runs any tool that it is asked to.
 */
export class AppGate implements AppReader {
  constructor(private readonly models: Models) {}

  get apps(): ConnectedApps {
    const apps = Object.keys(this.models.plan.backEnds).map((name) => this.models.agent(name).apps).find(Boolean);
    if (!apps) throw new UserError("Connected apps need the Codex back end.");
    return apps;
  }

  /** What may be done with a tool. Throws if it does not exist or handles money. */
  async accessOf(name: string, signal: AbortSignal): Promise<AppAccess> {
    const tool = (await this.apps.list(signal)).find((one) => one.name === name);
    if (!tool) throw new UserError("No connected app has that tool.");
    if (accessTo(tool) === "never") throw new UserError("Payment and billing tools are never used.");
    return accessTo(tool);
  }

  async assertReadOnly(name: string, signal: AbortSignal): Promise<void> {
    if (await this.accessOf(name, signal) === "read") return;
    throw new UserError("That tool is not marked read-only, so it runs only as an approved action.");
  }

  async read(name: string, input: object, signal: AbortSignal): Promise<AppResult> {
    await this.assertReadOnly(name, signal);
    return this.apps.call(name, input, signal);
  }
}
