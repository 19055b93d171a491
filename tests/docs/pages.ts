import { globSync } from "node:fs";
import { marked } from "marked";

/** The README and each page of docs/, with its Markdown tokens at every depth. */
export const PAGES = ["README.md", ...globSync("docs/**/*.md")].map((path) => {
  const tokens = [];
  marked.walkTokens(marked.lexer(Deno.readTextFileSync(path)), (token) => void tokens.push(token));
  return { path, tokens };
});
