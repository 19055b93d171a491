import { linkTo } from "../api/link.ts";
import type { Passage } from "./pages.ts";
import type { Account } from "../api/payloads.ts";

export function nameOf(account: Account | undefined): string {
  return account?.login ?? "a deleted account";
}

/** What someone wrote in a repository, where `#12` stands for a link to an issue. */
export function writtenIn(repository: string, text: string): Passage {
  const numbers = [...text.matchAll(/(?<![\w&/])#([1-9]\d{0,6})\b/g)].slice(0, 100);
  return { text, links: numbers.map(([, number = ""]) => linkTo(repository, "issues", number)) };
}
