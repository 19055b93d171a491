import { DiscordError } from "../errors.ts";

// fetch gives no code for these, only the words of the layers beneath it.
const CAUSES = [
  {
    sign: /certificate|corrupt message/i,
    transient: false,
    why: "TLS failed. Check this machine's clock, and any proxy or DENO_CERT setting",
  },
  { sign: /dns error/i, transient: true, why: "DNS could not find it. Check this machine's network" },
  { sign: /timed out/i, transient: true, why: "the request timed out. Try again" },
  { sign: /refused/i, transient: true, why: "the connection was refused. Check any proxy and DISCORD_API_BASE_URL" },
];

/** Explains why a request got no answer. */
export function networkFailure(cause: unknown, host: string, accountId?: string): DiscordError {
  const { transient, why } = cause instanceof Deno.errors.NotCapable
    ? { transient: false, why: "the sandbox does not allow it. `discord-nova permissions` lists what it allows" }
    : CAUSES.find(({ sign }) => sign.test(wordsOf(cause))) ??
      { transient: true, why: "the connection was lost. Try again" };
  return new DiscordError("unreachable", `Cannot reach ${host}: ${why}.`, { cause, transient, accountId });
}

function wordsOf(error: unknown): string {
  // The address is left out: a search for "certificate" is part of it.
  return error instanceof Error ? `${error.message.replace(/https?:\S+/g, "")} ${wordsOf(error.cause)}` : "";
}
