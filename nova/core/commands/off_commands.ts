import type { Command, Surface } from "../../api/command.ts";
import type { CommandOutline, PatternOutline } from "../../api/command_outline.ts";
import type { Manifest } from "../../api/manifest.ts";

/** The commands of the features that are off. Each is recognised exactly as it would be if its feature were on. */
export class OffCommands {
  /** Each command's `description` says how to turn its feature on. */
  readonly #all: Command[];
  readonly #chatNames: Set<string>;

  constructor(off: Manifest[], outlines: Record<string, CommandOutline[]>) {
    this.#all = off.flatMap(({ name, whenOff }) =>
      whenOff ? (outlines[name] ?? []).map((outline) => commandFrom(outline, whenOff)) : []
    );
    this.#chatNames = new Set(
      off.flatMap(({ name, isChatWhenOff }) => isChatWhenOff && outlines[name] || []).map(({ name }) => name),
    );
  }

  /** Those that this text may be, and not a request for the model. */
  typableIn(text: string): Command[] {
    return this.list().filter(({ name }) => /^\/nova\b/i.test(text) || !this.#chatNames.has(name));
  }

  /** Those with that surface. By default, all but the `server` ones. */
  list(surface?: Surface): Command[] {
    return this.#all.filter(({ surfaces }) => surface ? surfaces.includes(surface) : !surfaces.includes("server"));
  }

  /** How to turn on the command, or the group of commands, that has this name. Undefined if none is off. */
  whyOff(name: string, surface?: Surface): string | undefined {
    return whyOffAmong(this.list(surface), name);
  }
}

export function whyOffAmong(off: Command[], name: string): string | undefined {
  return off.find((one) => one.name === name || one.alias === name || one.name.startsWith(`${name} `))?.description;
}

function commandFrom({ typedAs, argument, options, surfaces, ...names }: CommandOutline, text: string): Command {
  const toRegExp = (pattern?: PatternOutline): RegExp | undefined =>
    pattern && new RegExp(pattern.source, pattern.flags);
  return {
    ...names,
    description: text,
    surfaces: surfaces as Surface[],
    typedAs: toRegExp(typedAs),
    argument: argument && { ...argument, looksLike: toRegExp(argument.looksLike) },
    options: options?.map((option) => ({ ...option, description: "" })),
    run: () => ({ text }),
  };
}
