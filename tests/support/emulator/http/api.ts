import { findRoute } from "../routes/mod.ts";
import { parseForm, Refusal, refuse, refuseField } from "./errors.ts";

const MAX_REQUEST_BYTES = 25 * 2 ** 20;
const MAX_REASON_LENGTH = 512;

/**
 * Notes what is wrong with an API request, and returns the function that carries it out.
 * The steps are separate so that a request is checked even when a fault answers in Discord's place.
 */
export function prepareApiCall(discord, request) {
  const report = (problems = []) =>
    discord.violations.push(...problems.map((problem) => `${request.method} ${request.path}: ${problem}`));
  const { route, params } = request.isApi && findRoute(request) || {};
  if (!route) {
    report(["unknown route"]);
    return () => new Refusal("noSuchRoute").answer;
  }
  report(discord.openApi?.checkRequest(route, params, request));
  return () => {
    const answer = call(discord, request, route, params);
    report(discord.openApi?.checkAnswer(route, answer));
    return answer;
  };
}

function call(discord, request, route, params) {
  let headers;
  try {
    const { bot } = request;
    if (!/^DiscordBot \(https?:\S+, [^)]+\)/.test(request.headers.get("user-agent"))) refuse("badUserAgent");
    if (!bot && !route.tokenParam) refuse("unauthorized");
    const admission = route.tokenParam
      ? discord.rateLimits.admitToRoute(route, params[route.tokenParam])
      : discord.rateLimits.admit(bot, route, params.channel_id ?? params.guild_id, request.body);
    headers = admission.headers;
    if (admission.refusal) return { ...admission.refusal, headers: { ...headers, ...admission.refusal.headers } };

    checkEnvelope(request, params);
    const result = route.handle({
      discord,
      bot,
      params,
      ...findPlace(discord, bot, params),
      query: route.query && parseForm(route.query, queryValues(route.query, request.query)),
      body: route.body && parseForm(route.body, withoutNulls(request.body ?? {})),
      request,
    });
    if (result === undefined) return { status: 204, headers };
    const status = route.statusOf?.(result) ?? route.status ?? 200;
    // Serialised now: the state may change while the answer is on its way.
    return { status, headers: { ...headers, "content-type": "application/json" }, body: JSON.stringify(result) };
  } catch (error) {
    if (error instanceof Refusal) return { ...error.answer, headers };
    throw error;
  }
}

function checkEnvelope({ size, malformed, reason }, params) {
  if (size > MAX_REQUEST_BYTES) refuse("tooLarge");
  if (malformed) refuse("badJson");
  if (reason?.length > MAX_REASON_LENGTH) refuseField("reason", "BASE_TYPE_MAX_LENGTH", "The reason is too long.");
  for (const [name, value] of Object.entries(params)) {
    if (name.endsWith("_id") && !/^\d{1,20}$/.test(value)) refuseField(name, "NUMBER_TYPE_COERCE", "Not a snowflake.");
  }
}

/** The server or channel in the path, provided that the bot can see it. */
function findPlace(discord, bot, { guild_id, channel_id }) {
  if (guild_id) {
    const guild = discord.guilds.get(guild_id) ?? refuse("unknownGuild");
    return guild.members.has(bot.id) ? { guild } : refuse("missingAccess");
  }
  if (channel_id) {
    const channel = discord.channels.get(channel_id) ?? refuse("unknownChannel");
    return channel.allows(bot, "ViewChannel") ? { channel, guild: channel.guild } : refuse("missingAccess");
  }
}

function queryValues({ shape }, query) {
  const isList = (name) => shape[name]?.unwrap?.().type === "array";
  return Object.fromEntries(query.keys().map((name) => [name, isList(name) ? query.getAll(name) : query.get(name)]));
}

/** To Discord a null field is an absent one. The few routes where it means "clear" look at the request itself. */
function withoutNulls(body) {
  return JSON.parse(JSON.stringify(body), (_, value) => value ?? undefined);
}
