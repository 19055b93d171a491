import { PermissionFlagsBits } from "discord-api-types/v10";
import { DiscordError, type FailureKind, withoutToolHints } from "../../gateway/protocol/errors.ts";
import { type Permission, permissionNames } from "../../gateway/protocol/permissions.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { VERSION } from "../../host/version.ts";

/** What a step says of itself. It goes into the report, so it must hold no name, ID or message. */
export interface StepNote {
  status?: "ok" | "warn" | "fail" | "skip";
  detail?: string;
  fix?: string;
}

type Step = StepNote & { check: string; status: NonNullable<StepNote["status"]>; ms?: number };

/** A step's own finding that something is wrong. The message goes into the report, and `advice` only to the user. */
export class StepFailure extends Error {
  constructor(message: string, readonly advice?: string) {
    super(message);
  }
}

const FIXES: Record<FailureKind, string> = {
  unauthorized: 'Run "discord-nova setup" with the token of the Bot page.',
  forbidden: "Allow the bot that in the channel's permissions, or name another channel.",
  not_found: "Check the channel, and that the bot is in its server.",
  rejected: "Name a text channel. If it is one, please report this.",
  rate_limited: "Wait a minute, and run this again.",
  unreachable: "Check the network and any proxy.",
  outcome_unknown: "Check the network and any proxy.",
};

/**
 * The steps of `doctor --live`, as a report that can be shown to anyone. It is built only from fixed words and numbers.
 * An error's own message names servers and channels, so that goes to `tell`.
 */
export class LiveReport {
  readonly #steps: Step[] = [];

  constructor(private readonly stop: AbortSignal, readonly tell: (line: string) => void) {}

  get ok(): boolean {
    return !this.stop.aborted && this.#steps.every(({ status }) => status !== "fail");
  }

  /** Runs and times a step. False if it failed or was not run. `fix` is for any outcome but success. */
  async step(
    check: string,
    work: () => Promise<StepNote | void>,
    { runsAfterStop = false, fix }: { runsAfterStop?: boolean; fix?: string } = {},
  ): Promise<boolean> {
    const isStopped = (): boolean => this.stop.aborted && !runsAfterStop;
    const stopped: StepNote = { status: "skip", detail: "interrupted" };
    const started = performance.now();
    const note = isStopped()
      ? stopped
      : await work().catch((error) => isStopped() ? stopped : this.#explain(check, error));
    const { status = "ok", ...rest } = note ?? {};
    const ms = status === "skip" ? undefined : Math.round(performance.now() - started);
    this.#steps.push({ check, status, ms, ...rest, ...fix && status !== "ok" && { fix } });
    return status === "ok" || status === "warn";
  }

  skip(...checks: string[]): void {
    for (const check of checks) this.#steps.push({ check, status: "skip" });
  }

  format(usesProxy: boolean, asJson: boolean): string {
    const about = {
      version: VERSION,
      deno: Deno.version.deno,
      system: Deno.build.target,
      api: usesProxy ? "DISCORD_API_BASE_URL" : "discord.com",
    };
    if (asJson) return JSON.stringify({ ok: this.ok, ...about, findings: this.#steps }, null, 2);
    const lines = this.#steps.map(({ check, status, ms, detail, fix }) =>
      `${status.padEnd(5)} ${check}${detail ? `: ${detail}` : ""}${ms === undefined ? "" : ` (${ms} ms)`}` +
      (fix ? `\n      Fix: ${fix}` : "")
    );
    const heading =
      `discord-nova ${about.version} doctor --live; Deno ${about.deno} on ${about.system}; through ${about.api}`;
    return ["```", heading, ...lines, "```"].join("\n");
  }

  #explain(check: string, error: unknown): StepNote {
    const advice = error instanceof StepFailure ? error.advice : withoutToolHints(messageOf(error));
    if (advice) this.tell(`${check}: ${advice}`);
    if (error instanceof StepFailure) return { status: "fail", detail: error.message };
    if (!(error instanceof DiscordError)) {
      return error instanceof UserError
        ? { status: "fail", detail: "refused before Discord was asked to act" }
        : { status: "fail", detail: `an unexpected ${Object(error).name}`, fix: "Please report this." };
    }
    const { kind, details: { status, code }, message } = error;
    const lacking = (Object.keys(PermissionFlagsBits) as Permission[]).map((one) => permissionNames([one]))
      .filter((name) => kind === "forbidden" && new RegExp(`\\b${name}\\b`).test(message));
    const facts = [
      kind,
      status && `HTTP ${status}`,
      code && `code ${code}`,
      lacking.length && `needs ${lacking.join(", ")}`,
    ];
    return { status: "fail", detail: facts.filter(Boolean).join(", "), fix: FIXES[kind] };
  }
}
