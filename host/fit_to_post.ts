/** A service's own words, without the paths, addresses and keys that they may hold. */
export function fitToPost(words: string): string {
  const whole = words.trim();
  // The search takes the square of a word's length. No word is cut in two, since half a key would not look like one.
  const [line = ""] = (whole.length > 2000 ? whole.slice(0, 2000).replace(/\S*$/, "…") : whole).split("\n");
  return line.replace(/\S*[/\\]\S*[/\\]\S*|(?<=^|[\s"'(])[~/]\S+|[\w*-]{32,}|\bsk-[\w*-]+/g, "…").slice(0, 200);
}
