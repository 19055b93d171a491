import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { installOnce } from "./install_once.ts";
import { codexConfig } from "./model/mod.ts";
import { RUNTIME_VARIABLES } from "./product.ts";

const VERSION = "0.177.3";

/** Installs the pinned Codex outside the checkout, once. */
export function pinnedCodex() {
  const command = installOnce(`codex-${VERSION}`, "node_modules/.bin/codex", (folder) => {
    execFileSync("npm", ["install", "--prefix", folder, "--silent", `@openai/codex@${VERSION}`]);
  });
  return {
    command,
    nodeFolder: dirname(execFileSync("node", ["-p", "process.execPath"], { encoding: "utf8" }).trim()),
  };
}

/** For `setStage`: the real Codex, in the test's own home, with a dummy key and the scripted model as its provider. */
export function withCodex({ config = (usual) => usual, ...settings } = {}) {
  const { command, nodeFolder } = pinnedCodex();
  return (model) => ({
    settings: { command, apiKeyEnv: "MOCK_KEY", ...settings },
    files: { "~/.codex/config.toml": config(codexConfig(model.url)) },
    env: { MOCK_KEY: "dummy", PATH: `${RUNTIME_VARIABLES.PATH}:${nodeFolder}` },
  });
}

/** Flags for `codex exec`, which otherwise begins its turn without an MCP server that is slow to start. */
export const WAIT_FOR_MCP = ["-c", "mcp_optional_startup_grace_ms=30000"];
