import { DefaultUserAgent } from "@discordjs/rest";
import { Routes } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { VERSION } from "../../host/version.ts";

const TIMEOUT_MS = 15_000;

export interface OAuthApplication {
  apiUrl: string;
  clientId: string;
  clientSecret: string;
  redirectUri: string;
}

/** The URL of Discord's sign-in page. https://docs.discord.com/developers/topics/oauth2 */
export function authorizationUrl({ apiUrl, clientId, redirectUri }: OAuthApplication, state: string): string {
  const query = {
    response_type: "code",
    client_id: clientId,
    scope: "identify",
    redirect_uri: redirectUri,
    state,
    prompt: "none",
  };
  return `${new URL(apiUrl).origin}/oauth2/authorize?${new URLSearchParams(query)}`;
}

/** Exchanges a sign-in code for the user's ID. The access token is used for that alone, and not kept. */
export async function identify(
  { apiUrl, clientId, clientSecret, redirectUri }: OAuthApplication,
  code: string,
): Promise<string> {
  const ask = async <Body>(route: string, authorization: string, body?: URLSearchParams): Promise<Body> => {
    const response = await fetch(`${apiUrl}/v10${route}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: authorization, "User-Agent": `${DefaultUserAgent} discord-nova/${VERSION}` },
      body,
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((cause) => Promise.reject(new UserError("Discord cannot be reached. Try again.", { cause })));
    if (response.ok) return response.json();
    await response.body?.cancel();
    throw new UserError(
      response.status === 401
        ? "Discord refused this dashboard's client secret."
        : "Discord refused that sign-in. Try again.",
    );
  };
  const grant = new URLSearchParams({ grant_type: "authorization_code", code, redirect_uri: redirectUri });
  const { access_token: token } = await ask<{ access_token: string }>(
    Routes.oauth2TokenExchange(),
    `Basic ${btoa(`${clientId}:${clientSecret}`)}`,
    grant,
  );
  return (await ask<{ id: string }>(Routes.user(), `Bearer ${token}`)).id;
}
