import type { ExportedMessage, ExportedPerson } from "./schema.ts";

/** Discord's limit on a name or a nickname, in UTF-16 units at worst. */
const MAX_NAME_LENGTH = 64;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

/**
 * The people in some exports. DiscordChatExporter writes a mention as "@Name". It is stored as Discord's own tag again,
 * or the name would stay in other people's messages when its owner is forgotten.
 */
export class People {
  /** The messages that forgotten people wrote, which a forward must not bring in. */
  readonly forgottenMessageIds = new Set<string>();
  /** `null` for a name that several people have. */
  readonly #idsByName = new Map<string, string | null>();

  constructor(readonly forgottenIds: Set<string>) {}

  learnFrom({ id, author, mentions, interaction }: ExportedMessage): void {
    if (this.forgottenIds.has(author.id)) this.forgottenMessageIds.add(id);
    for (const person of [author, ...mentions, ...interaction ? [interaction.user] : []]) {
      this.learn(person.id, [person.name, person.nickname]);
    }
  }

  learn(id: string, names: (string | null | undefined)[]): void {
    for (const name of names) {
      if (!name || name === "everyone" || name === "here") continue;
      const other = this.#idsByName.get(name);
      if (other === undefined || this.forgottenIds.has(id)) this.#idsByName.set(name, id);
      else if (other && other !== id && !this.forgottenIds.has(other)) this.#idsByName.set(name, null);
    }
  }

  /** Restores the tags of a message's own text, for which the export lists who is mentioned. */
  tagListed(text: string, mentions: ExportedPerson[]): string {
    return restoreTags(text, (name, isInsideWord) => {
      const listed = mentions.find((person) => (person.nickname ?? person.name) === name);
      if (listed || isInsideWord) return listed?.id;
      const id = this.#idsByName.get(name);
      return id && this.forgottenIds.has(id) ? id : undefined;
    });
  }

  /** Restores the tags of an embed or a forward, for which it does not. */
  tagAny(text: string): string {
    return restoreTags(text, (name, isInsideWord) => isInsideWord ? undefined : this.#idsByName.get(name) ?? undefined);
  }
}

/** Replaces the longest known name after each @. */
function restoreTags(text: string, idOf: (name: string, isInsideWord: boolean) => string | undefined): string {
  if (!text.includes("@")) return text;
  let [result, end] = ["", 0];
  for (const { index: at } of text.matchAll(/(?<!<)@/g)) {
    const isInsideWord = WORD_CHARACTER.test(text[at - 1] ?? "");
    for (let until = Math.min(text.length, at + 1 + MAX_NAME_LENGTH); at >= end && until > at + 1; until--) {
      // In scripts that are written without spaces, a name may run straight into the next word.
      const id = /\w/.test(text[until] ?? "") ? undefined : idOf(text.slice(at + 1, until), isInsideWord);
      if (id) [result, end] = [`${result}${text.slice(end, at)}<@${id}>`, until];
    }
  }
  return result + text.slice(end);
}
