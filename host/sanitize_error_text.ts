/** Makes a service's error text safe to post: its first line, without paths, addresses or keys. */
export function sanitizeErrorText(words: string): string {
  const whole = words.trim();
  // Long text is cut first, since the pattern below is quadratic in a word's length. The cut falls between words,
  // because half a key would not match.
  const [line = ""] = (whole.length > 2000 ? whole.slice(0, 2000).replace(/\S*$/, "…") : whole).split("\n");
  return line.replace(/\S*[/\\]\S*[/\\]\S*|(?<=^|[\s"'(])[~/]\S+|[\w*-]{32,}|\bsk-[\w*-]+/g, "…").slice(0, 200);
}
