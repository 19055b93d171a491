import { isAbsolute, join, resolve } from "./path.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

/** The user's home, and the folders in which this program keeps its settings and its data. */
export interface Folders {
  home: string;
  settings: string;
  data: string;
}

// discord-mcp's folder name, so that its settings and memory files carry over.
const FOLDER_NAME = "discord-mcp";

export function findFolders(variables: Variables, home: string): Folders {
  const under = (base: string | undefined, fallback: string): string => {
    const expanded = expandHome(base ?? fallback, home);
    // The XDG specification says to ignore a relative path.
    return join(isAbsolute(expanded) ? expanded : expandHome(fallback, home), FOLDER_NAME);
  };
  return {
    home,
    settings: under(variables.XDG_CONFIG_HOME, "~/.config"),
    data: under(variables.XDG_DATA_HOME, "~/.local/share"),
  };
}

/** Expands a leading `~`. Paths from an MCP client's config or a settings file have not passed through a shell. */
export function expandHome(path: string, home: string): string {
  return /^~($|[\\/])/.test(path) ? resolve(home, `.${path.slice(1)}`) : path;
}

export const archiveFolder = ({ data }: Folders): string => join(data, "archive");

/** Holds every bot's saved notes. */
export function memoryFolder({ data }: Folders): string {
  return join(data, "memory");
}
