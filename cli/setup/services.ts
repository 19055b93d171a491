import type { Settings } from "../../host/settings.ts";

interface Service {
  label: string;
  backend: "codex" | "claude" | "openai";
  baseUrl?: string;
  /** The variable that the service's own tools read the key from. Set only if a key is needed. */
  keyEnv?: string;
  /** How to install it, or where to get a key. */
  help?: string;
}

const DEFINITIONS = {
  codex: { label: "Codex", backend: "codex", help: 'Run "npm install -g @openai/codex" and "codex login".' },
  claude: { label: "Claude Code", backend: "claude", help: 'Install it, and run "claude auth login".' },
  openrouter: {
    label: "OpenRouter",
    backend: "openai",
    baseUrl: "https://openrouter.ai/api/v1",
    keyEnv: "OPENROUTER_API_KEY",
    help: "Make a key at https://openrouter.ai/keys",
  },
  openai: {
    label: "OpenAI",
    backend: "openai",
    baseUrl: "https://api.openai.com/v1",
    keyEnv: "OPENAI_API_KEY",
    help: "Make a key at https://platform.openai.com/api-keys",
  },
  ollama: { label: "Ollama", backend: "openai", baseUrl: "http://127.0.0.1:11434/v1" },
  other: { label: "Another OpenAI-compatible service", backend: "openai" },
} satisfies Record<string, Service>;

export type ServiceName = keyof typeof DEFINITIONS;

/** What `setup` offers for Nova to answer with, by the names that `--agent` takes. */
export const SERVICES: Record<ServiceName, Service> = DEFINITIONS;
export const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[];

/** What tells one service from another. */
export interface ServiceAddress {
  backend: Service["backend"];
  baseUrl?: string;
}

export function savedAddress(agent: Settings["agent"]): ServiceAddress {
  const backend = agent?.backend ?? (agent?.baseUrl ? "openai" : "codex");
  return { backend, baseUrl: backend === "openai" ? agent?.baseUrl : undefined };
}

export function isSameService(one: ServiceAddress, other: ServiceAddress): boolean {
  return one.backend === other.backend && one.baseUrl?.replace(/\/+$/, "") === other.baseUrl?.replace(/\/+$/, "");
}

export function serviceAt(address: ServiceAddress): ServiceName {
  return SERVICE_NAMES.find((name) => isSameService(SERVICES[name], address)) ?? "other";
}

/** What is wrong with a service's address, if anything. It never quotes the address, which may hold a password. */
export function addressProblem(written: string): string | undefined {
  const url = URL.parse(written);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return undefined;
  return "Give an address such as http://127.0.0.1:8080/v1, with no password or query in it.";
}
