import { UserError } from "./user_error.ts";

export const TOOLSETS = {
  read: "read and search Discord",
  legacy: "four older reading tools",
} as const;

export type Toolset = keyof typeof TOOLSETS;

function isToolset(name: string): name is Toolset {
  return Object.hasOwn(TOOLSETS, name);
}

const ALL: Toolset[] = Object.keys(TOOLSETS).filter(isToolset);

/** Reads a list such as `read,legacy`. With no list, the defaults. */
export function chooseToolsets(list: string | undefined): Toolset[] {
  const names = list?.toLowerCase().split(/[\s,]+/).filter(Boolean) ?? [];
  if (names.length === 0) return ALL;
  const unknown = names.find((name) => !isToolset(name));
  if (unknown) throw new UserError(`There is no toolset "${unknown}". Choose from: ${ALL.join(", ")}.`);
  return names.filter(isToolset);
}
