/** Discord's limits on one message. Lengths are in UTF-16 units, which never undercount. */
export const MESSAGE_LIMITS = {
  content: 2000,
  embeds: 10,
  /** The total text of all a message's embeds. */
  embedText: 6000,
  buttons: 25,
  buttonsInRow: 5,
  stickers: 3,
  files: 10,
  fileBytes: 20 * 2 ** 20,
  /** The whole request may take 25 MiB, and the rest of the message needs some of that. */
  allFilesBytes: 24 * 2 ** 20,
  nonce: 25,
} as const;

/** The largest file that a bot can post. From boost level 2 a server allows more, but one request carries little more. */
export function uploadLimit(guild: { premium_tier: number } | undefined): number {
  return guild && guild.premium_tier >= 2 ? MESSAGE_LIMITS.allFilesBytes : MESSAGE_LIMITS.fileBytes;
}

/** Discord's limits on what a server and its channels hold. */
export const SERVER_LIMITS = {
  roles: 250,
  channels: 500,
  inCategory: 50,
  tags: 20,
  overwrites: 100,
  topicOutsideForums: 1024,
  usersInVoice: 99,
} as const;
