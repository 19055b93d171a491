import { UserError } from "./user_error.ts";

/** Keeps two parts of the program from taking one name, where the later would silently hide the earlier. */
export class UniqueNames {
  readonly #owners = new Map<string, string>();

  /** `kind` is what the names are of, such as "command". One owner may claim a name any number of times. */
  claim(owner: string, kind: string, names: string[]): void {
    for (const name of names) {
      const first = this.#owners.getOrInsert(`${kind} ${name}`, owner);
      if (first !== owner) throw new UserError(`${first} and ${owner} both have the ${kind} ${name}. Rename one.`);
    }
  }
}
