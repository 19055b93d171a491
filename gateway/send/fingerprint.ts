/**
 * Reduces text to what is sure to survive sending: Discord may strip characters, and rewrites emoji that the bot cannot
 * use.
 */
export function fingerprint(content = ""): string {
  return content.replace(/<a?(:\w+:)\d+>/g, "$1").replace(/[^\p{L}\p{N}]/gu, "");
}
