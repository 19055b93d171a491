import { DiscordError } from "../protocol/errors.ts";

interface Cause {
  why: string;
  transient?: boolean;
  mayHaveArrived?: boolean;
}

// fetch gives these failures no code, so they are recognised by the messages of the layers beneath it.
const CAUSES: [RegExp, Cause][] = [
  [/certificate|corrupt message|CA file/i, {
    why: "TLS failed. Check this machine's clock, and any proxy or DENO_CERT setting",
  }],
  [/dns error/i, { why: "DNS could not find it. Check this machine's network", transient: true }],
  [/timed out/i, { why: "the request timed out. Try again", transient: true, mayHaveArrived: true }],
  [/refused/i, { why: "the connection was refused. Check any proxy and DISCORD_API_BASE_URL", transient: true }],
];
const DENIED: Cause = { why: "the sandbox does not allow it. `discord-nova permissions` lists what it allows" };
const LOST: Cause = { why: "the connection was lost. Try again", transient: true, mayHaveArrived: true };

/** Explains why a request got no answer. */
export function networkFailure(cause: unknown, host: string, accountId?: string): DiscordError {
  const { why, ...details } = cause instanceof Deno.errors.NotCapable
    ? DENIED
    : CAUSES.find(([sign]) => sign.test(messagesOf(cause)))?.[1] ?? LOST;
  return new DiscordError("unreachable", `Cannot reach ${host}: ${why}.`, { ...details, cause, accountId });
}

function messagesOf(error: unknown): string {
  // Remove URLs first: a search for "certificate" puts that word in the query, where it would match a cause.
  return error instanceof Error ? `${error.message.replace(/https?:\S+/g, "")} ${messagesOf(error.cause)}` : "";
}
