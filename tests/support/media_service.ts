// A stand-in for OpenRouter's pictures and music, and for OpenAI's `/images`. Each refuses what the service refuses.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer } from "node:http";
import { png } from "./emulator/mod.ts";
import { poll } from "./emulator/waiters.ts";
import { openAiRoutes } from "./media_service_openai.ts";
import { openRouterRoutes } from "./media_service_openrouter.ts";

export { IMAGE_MODEL, MUSIC_MODELS } from "./media_service_openrouter.ts";
export const MEDIA_KEY = "sk-or-v1-0123456789abcdef0123456789abcdef";
/** From `intercept`: the service takes the request, and drops the connection. */
export const HANG_UP = Symbol("hang up");

/** About a second of silence, as MPEG-1 Layer III frames at 128 kbit/s. */
export function silentMp3(frames = 39) {
  const bytes = new Uint8Array(frames * 417);
  for (let at = 0; at < bytes.length; at += 417) bytes.set([0xff, 0xfb, 0x90, 0xc4], at);
  return bytes;
}

/**
 * `requests` has each valid paid request: `{ kind: "image" | "music", route, key, model, prompt, sources, body }`.
 * `picture(request)` and `song(request)` give the bytes, and `lyrics` the text with a song. A prompt that matches
 * `refuses` is refused for its content. `intercept(request)` comes before the answer: it may wait, and may give a
 * `Response` or `HANG_UP`. With `api: "openai"` it is OpenAI in place of OpenRouter.
 */
export async function startMediaService({ api = "openrouter", ...options } = {}) {
  const service = {
    keys: [MEDIA_KEY],
    credit: 10,
    imageDollars: 0.039,
    refuses: /forbidden/i,
    lyrics: "La la la",
    picture: () => png(64 + service.requests.length, 48),
    song: () => silentMp3(),
    requests: [],
    /** Returns once that many paid requests have come. */
    received: (count = 1) => poll(() => service.requests.length, (got) => got >= count, `${count} paid request(s)`),
    /** Keeps the matching requests waiting until `release` is called. */
    hold(matches = () => true) {
      const { promise, resolve } = Promise.withResolvers();
      service.intercept = (request) => matches(request) ? promise : undefined;
      return { release: () => resolve() };
    },
    ...options,
  };
  const routes = (api === "openai" ? openAiRoutes : openRouterRoutes)(service);
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const chunks = await Array.fromAsync(incoming).catch(() => undefined);
    if (!chunks) return;
    const body = method === "POST" ? Buffer.concat(chunks) : undefined;
    const response = await routes.answer(new Request(new URL(url, service.url), { method, headers, body }));
    if (response === HANG_UP) return incoming.socket.destroy();
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.bytes());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(service, {
    url: `http://127.0.0.1:${server.address().port}${routes.base}`,
    async [Symbol.asyncDispose]() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  });
}

/** Options for `openNova` that turn these parts of `generate` on, at an OpenRouter stand-in. */
export const generating = (service, parts, { settings, env, ...options } = {}) => ({
  ...options,
  settings: { generate: { baseUrl: service.url, ...parts }, ...settings },
  env: { OPENROUTER_API_KEY: MEDIA_KEY, ...env },
});
