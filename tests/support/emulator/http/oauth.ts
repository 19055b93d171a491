// The authorization code grant, with the `identify` scope. Discord's OpenAPI file leaves it out.
import { randomBytes } from "node:crypto";
import { userView } from "../views/user.ts";

const CODE_MS = 10 * 60_000;
const secret = () => randomBytes(15).toString("base64url");
const refusal = (error, status = 400) => ({ status, body: { error } });

export class OAuth {
  /** Who is signed in to Discord in the browser. With nobody, the request is cancelled. */
  visitor;
  #codes = new Map();
  #tokens = new Map();

  constructor(discord) {
    this.discord = discord;
  }

  /** Gives the application's client secret. */
  register(bot, redirectUri) {
    return Object.assign(bot, { redirectUri, clientSecret: secret() }).clientSecret;
  }

  /** The function that answers, if this is one of its requests. */
  prepare(request) {
    const { method, path, isApi, headers } = request;
    if (method === "GET" && path === "/oauth2/authorize") return () => this.#authorize(request.query);
    if (method === "POST" && isApi && path === "/oauth2/token") return () => this.#exchange(request);
    const token = isApi && path === "/users/@me" && headers.get("authorization")?.match(/^Bearer (.+)/)?.[1];
    if (!token) return undefined;
    const user = this.#tokens.get(token);
    return () =>
      user ? { status: 200, body: userView(user) } : { status: 401, body: { message: "401: Unauthorized", code: 0 } };
  }

  #authorize(query) {
    const { client_id, redirect_uri, response_type, scope, state } = Object.fromEntries(query);
    const bot = this.discord.users.get(client_id);
    if (!redirect_uri || bot?.redirectUri !== redirect_uri) return { status: 400, body: "Invalid OAuth2 redirect_uri" };
    if (response_type !== "code" || scope !== "identify") {
      return { status: 400, body: "Invalid scope or response_type" };
    }
    const code = secret();
    if (this.visitor) this.#codes.set(code, { bot, user: this.visitor, at: Date.now() });
    const answer = new URLSearchParams({
      ...this.visitor ? { code } : { error: "access_denied" },
      ...state && { state },
    });
    return { status: 302, headers: { location: `${redirect_uri}?${answer}` } };
  }

  #exchange({ headers, form }) {
    if (!form) return refusal("unsupported_grant_type");
    const basic = headers.get("authorization")?.match(/^Basic (.+)/)?.[1];
    const [id, given] = basic ? atob(basic).split(":") : [form.client_id, form.client_secret];
    const bot = this.discord.users.get(id);
    if (!given || bot?.clientSecret !== given) return refusal("invalid_client", 401);
    if (form.grant_type !== "authorization_code") return refusal("unsupported_grant_type");
    const grant = this.#codes.get(form.code);
    this.#codes.delete(form.code);
    if (grant?.bot !== bot || Date.now() - grant.at > CODE_MS || form.redirect_uri !== bot.redirectUri) {
      return refusal("invalid_grant");
    }
    const access_token = secret();
    this.#tokens.set(access_token, grant.user);
    return {
      status: 200,
      body: { access_token, token_type: "Bearer", expires_in: 604_800, refresh_token: secret(), scope: "identify" },
    };
  }
}
