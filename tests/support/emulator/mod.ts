import { World } from "./state/world.ts";
import { Gateway } from "./gateway/gateway.ts";
import { Faults } from "./http/faults.ts";
import { listen } from "./http/listen.ts";
import { OAuth } from "./http/oauth.ts";
import { loadOpenApi } from "./http/openapi.ts";
import { RateLimits } from "./http/rate_limits.ts";
import { Waiters } from "./waiters.ts";

export { png } from "./png.ts";
export { QUOTAS, UNLIMITED } from "./http/rate_limits.ts";
export { ORDINARY_MEMBER } from "./state/permissions.ts";

/** Starts an empty Discord on a loopback port. Disposing it throws if anything broke Discord's contract. */
export async function startDiscord(
  { latencyMs = 0, hiddenChannels = "omitted", port = 0, limits = {}, validate = true, heartbeatMs = 41_250, gateway } =
    {},
) {
  const specPath = validate && Deno.env.get("DISCORD_OPENAPI");
  const openApi = specPath ? await loadOpenApi(specPath) : undefined;
  const discord = new Emulator({ latencyMs, hiddenChannels, openApi, rateLimits: new RateLimits(limits) });
  const identifyWindowMs = limits.global?.limit === Infinity ? 0 : 5000;
  discord.gateway = new Gateway(discord, { heartbeatMs, identifyWindowMs, ...gateway });
  discord.listener = await listen(discord, port);
  return discord;
}

class Emulator extends World {
  /** Every API and media request in order of arrival. `status` is unset until answered, and 0 if it never was. */
  requests = [];
  /** The most API requests that one bot had in flight at once. */
  peakConcurrency = 0;
  violations = [];
  faults = new Faults();
  oauth = new OAuth(this);
  waiters = new Waiters();
  /** The voice server, once `startVoice` has started it. */
  voice;
  #startingVoice;

  constructor(settings) {
    super();
    Object.assign(this, settings);
  }

  get origin() {
    return this.listener.origin;
  }

  get apiUrl() {
    return `${this.origin}/api`;
  }

  /** Call this before a bot joins a real call. Only then are the voice server's modules loaded. */
  startVoice(options) {
    return this.#startingVoice ??= import("./voice/server.ts")
      .then(async ({ VoiceServer }) => this.voice = await VoiceServer.start(this, options));
  }

  fault(match, effect) {
    return this.faults.add(match, effect);
  }

  hold(match) {
    return this.faults.hold(match);
  }

  /** The first truthy value of `test()`, checked now and after each change to the world, requests or Gateway. */
  until(test, what) {
    return this.waiters.until(test, what);
  }

  /** Hands over the violations so far, for a test that caused them on purpose. */
  takeViolations() {
    return this.violations.splice(0);
  }

  async [Symbol.asyncDispose]() {
    this.gateway.refuse();
    this.gateway.drop();
    for (const interaction of this.interactions.values()) interaction.stopClock();
    await this.voice?.[Symbol.asyncDispose]();
    await this.listener.close();
    const violations = this.takeViolations();
    if (violations.length) throw new Error(`Discord's contract was broken:\n${violations.join("\n")}`);
  }
}
