import { png } from "../png.ts";

/** Notes what is wrong with a media request, and returns the function that answers it. */
export function prepareDownload(discord, { method, path, query, headers }) {
  if (headers.has("authorization")) discord.violations.push(`${method} ${path}: a token was sent to a media host`);
  return () => {
    const file = discord.media.open(path, query) ?? expressionImage(discord, path);
    if (!file) return { status: 404, headers: { "content-type": "text/plain" }, body: "This file is not available." };
    return {
      status: 200,
      headers: { "content-type": file.contentType ?? "application/octet-stream" },
      body: file.bytes,
    };
  };
}

function expressionImage(discord, path) {
  const [, kind, id] = path.match(/^\/(emojis|stickers)\/(\d+)\.png$/) ?? [];
  const exists = kind && discord.guilds.values().some((guild) => guild[kind].some((item) => item.id === id));
  return exists ? { bytes: png(128, 128), contentType: "image/png" } : undefined;
}
