import type { ChatOptions } from "../api/session.ts";

const FEATURES_OFF = [
  "shell_tool",
  "unified_exec",
  "view_image",
  "plugins",
  "hooks",
  "memories",
  "multi_agent",
  "multi_agent_v2",
  "goals",
  "image_generation",
  "tool_suggest",
  "sleep_tool",
  "model_catalog_lookup",
  "model_catalog_in_context",
  "browser_use",
  "computer_use",
  "shell_snapshot",
];

/**
 * Rewrites Codex's model catalog so that no model has built-in tools. Switching features off is not enough, because the
 * catalog gives each model tools of its own, including a script runner.
 */
export function lockedCatalog(json: string): string {
  const catalog: { models: object[] } = JSON.parse(json);
  const bare = {
    tool_mode: "direct",
    apply_patch_tool_type: null,
    experimental_supported_tools: [],
    supports_search_tool: false,
    multi_agent_version: null,
  };
  return JSON.stringify({ ...catalog, models: catalog.models.map((model) => ({ ...model, ...bare })) });
}

export interface LockdownContext {
  /** An empty folder, so that Codex finds no project. */
  cwd: string;
  /**
   * The file that holds `lockedCatalog`. Without it, our tools go in a namespace, and the model keeps a script runner
   * that can reach nothing.
   */
  catalogFile?: string;
  /** The names of the owner's MCP servers, which can only be disabled one by one. */
  mcpServers: string[];
  /**
   * Enables the connected apps. Use it only for a thread that never runs a turn: a model could call them without
   * approval.
   */
  withApps?: boolean;
}

/** The parameters of `thread/start` for a thread that has Nova's tools and no others. */
export function lockedThreadParams(
  options: ChatOptions,
  { cwd, catalogFile, mcpServers, withApps = false }: LockdownContext,
): object {
  const tools = options.tools.map((tool) => ({ type: "function", ...tool }));
  return {
    model: options.model,
    serviceTier: options.tier ?? "priority",
    ephemeral: true,
    cwd,
    approvalPolicy: "never",
    sandbox: "read-only",
    environments: [],
    baseInstructions: options.instructions,
    // Replaces any developer instructions in the owner's config.
    developerInstructions: "You are answering in Discord.",
    dynamicTools: catalogFile || tools.length === 0
      ? tools
      : [{ type: "namespace", name: "nova", description: "Nova's tools", tools }],
    config: {
      model_catalog_json: catalogFile,
      mcp_servers: Object.fromEntries(mcpServers.map((name) => [name, { enabled: false }])),
      web_search: options.webSearch,
      notify: [],
      project_doc_max_bytes: 0,
      tool_output_token_limit: 25_000,
      include_permissions_instructions: false,
      include_environment_context: false,
      agents: { enabled: false },
      skills: { include_instructions: false },
      tools: { experimental_request_user_input: { enabled: false }, update_plan: { enabled: false } },
      features: {
        ...Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
        apps: withApps,
        ...!catalogFile && { code_mode: { enabled: false, direct_only_tool_namespaces: ["nova"] } },
      },
    },
  };
}

/** Escapes every `$` in a JSON text, because `$name` in a prompt makes Codex load the owner's skill of that name. */
export function escapeSkillMentions(json: string): string {
  return json.replaceAll("$", "\\u0024");
}
