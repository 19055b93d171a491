import type { APIGuildMember, APIRole, APIUser } from "discord-api-types/v10";
import { displayName } from "../../gateway/text/names.ts";
import type { Result } from "../api/tool.ts";

export const CDN = "https://cdn.discordapp.com";

export function authorView(user: APIUser): string {
  return `${displayName(user)} (@${user.username})`;
}

export function memberView({ user, nick }: APIGuildMember): Result {
  return {
    id: user.id,
    username: user.username,
    displayName: displayName(user),
    nickname: nick ?? null,
    bot: user.bot ?? false,
  };
}

export function roleView({ id, name, color, colors, hoist, mentionable, managed, position, permissions }: APIRole) {
  return { id, name, color: colors?.primary_color ?? color, hoist, mentionable, managed, position, permissions };
}

export function avatarUrl(folder: string, hash: string): string {
  return `${CDN}/${folder}/${hash}.${hash.startsWith("a_") ? "gif" : "png"}`;
}

/** https://discord.com/developers/docs/reference#image-formatting */
export function userAvatarUrl({ id, avatar, discriminator }: APIUser): string {
  if (avatar) return avatarUrl(`avatars/${id}`, avatar);
  const index = Number(discriminator) ? Number(discriminator) % 5 : (BigInt(id) >> 22n) % 6n;
  return `${CDN}/embed/avatars/${index}.png`;
}
