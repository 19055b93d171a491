import { existsSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Variables } from "../../../host/folders.ts";

export const FILE_CLIENTS = ["cursor", "vscode", "gemini", "claude-desktop"] as const;

/** The file in which a client lists its user's MCP servers, for a client that `setup` configures by editing that. */
export interface ConfigFile {
  name: typeof FILE_CLIENTS[number];
  /** The client's name for people. */
  label: string;
  path: string;
  /** The key that holds the servers. */
  key: "mcpServers" | "servers";
  /** Whether an entry must say `"type": "stdio"`. */
  needsType: boolean;
}

export function configFiles(variables: Variables, home: string, os = Deno.build.os): ConfigFile[] {
  const folder = (name: string, fallback: string): string => {
    const value = variables[name];
    return value && isAbsolute(value) ? value : join(home, fallback);
  };
  const apps = os === "darwin"
    ? join(home, "Library/Application Support")
    : os === "windows"
    ? folder("APPDATA", "AppData/Roaming")
    : folder("XDG_CONFIG_HOME", ".config");
  const packaged = os === "windows" ? packagedClaudeFolder(folder("LOCALAPPDATA", "AppData/Local")) : undefined;
  const editors = ["Code", "Code - Insiders"].map((edition) => join(apps, edition, "User"));
  const usual = { key: "mcpServers", needsType: false } as const;
  return [
    { ...usual, name: "cursor", label: "Cursor", path: join(home, ".cursor/mcp.json"), needsType: true },
    {
      name: "vscode",
      label: "VS Code",
      path: join(editors.find((one) => existsSync(one)) ?? join(apps, "Code/User"), "mcp.json"),
      key: "servers",
      needsType: true,
    },
    {
      ...usual,
      name: "gemini",
      label: "Gemini CLI",
      path: join(folder("GEMINI_CLI_HOME", ""), ".gemini/settings.json"),
    },
    {
      ...usual,
      name: "claude-desktop",
      label: "Claude Desktop",
      path: join(packaged ?? join(apps, "Claude"), "claude_desktop_config.json"),
    },
  ];
}

/** Whether the client has run here. Each makes its folder at its first start. */
export function isInstalled({ path }: ConfigFile): boolean {
  return existsSync(dirname(path));
}

/** Windows gives Claude Desktop's MSIX package a private AppData, which hides the documented one from it. */
function packagedClaudeFolder(localAppData: string): string | undefined {
  const packages = join(localAppData, "Packages");
  return (existsSync(packages) ? readdirSync(packages) : []).filter((name) => name.startsWith("Claude_"))
    .map((name) => join(packages, name, "LocalCache/Roaming/Claude")).find((one) => existsSync(one));
}

/** Where the file's earlier text is kept: the first such name that is free, so that no copy replaces another. */
export function backupPathOf({ path }: ConfigFile): string {
  for (let number = 1;; number++) {
    const backup = `${path}.before-discord-nova${number === 1 ? "" : `-${number}`}`;
    if (!existsSync(backup)) return backup;
  }
}
