import { execFileSync } from "node:child_process";
import { installOnce } from "./install_once.ts";

const VERSION = "2.1.358";

/** Installs the pinned Claude Code outside the checkout, once. */
export function pinnedClaude() {
  const command = installOnce(`claude-${VERSION}`, "node_modules/.bin/claude", (folder) => {
    // The package's install script puts the native program in place of a stub, so it needs no Node to run.
    execFileSync("npm", ["install", "--prefix", folder, "--silent", `@anthropic-ai/claude-code@${VERSION}`]);
  });
  return { command };
}

/** For `setStage`: the real Claude Code, in the test's own home, with a dummy key and the scripted model. */
export function withClaude(settings = {}) {
  const { command } = pinnedClaude();
  return (model) => ({
    settings: { backend: "claude", command, ...settings },
    files: {},
    env: {
      // Claude Code adds the `/v1` itself.
      ANTHROPIC_BASE_URL: new URL(model.url).origin,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_AUTOUPDATER: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
    },
  });
}
