import type { Configuration } from "../../host/configuration.ts";
import type { Settings } from "../../host/settings.ts";
import { UserError } from "../../host/user_error.ts";
import type { SetupTask } from "./command.ts";
import type { Questions } from "./questions.ts";
import {
  addressProblem,
  isSameService,
  savedAddress,
  SERVICE_NAMES,
  type ServiceAddress,
  serviceAt,
  type ServiceName,
  SERVICES,
} from "./services.ts";

/** The keys of `agent` that describe one service, and so go when another takes its place. */
const SERVICE_KEYS = ["model", "command", "baseUrl", "apiKeyEnv", "api", "contextTokens", "thinksFirst"] as const;

export interface ChosenService extends ServiceAddress {
  name: ServiceName;
  /** nova.json's `agent`, if that is this service already. */
  saved?: Settings["agent"];
  /** Whether the saved model stays too, so that there is nothing to ask. */
  isKept: boolean;
  /** The keys of `agent` to remove. */
  outdatedKeys: string[];
}

/** Decides what Nova answers with. Undefined leaves `agent` in nova.json as it is, and untested. */
export async function chooseService(
  { settings }: Configuration,
  task: SetupTask,
  questions: Questions,
): Promise<ChosenService | undefined> {
  const { agent } = settings;
  const before = savedAddress(agent);
  const named = task.agent ?? (task.baseUrl ? "other" : undefined);
  if (agent && !named) {
    const name = serviceAt(before);
    const now = [name === "other" ? before.baseUrl : SERVICES[name].label, agent.model].filter(Boolean).join(", ");
    const isChanged = task.model !== undefined || task.key !== undefined || task.keyEnv !== undefined;
    if (isChanged || await questions.confirm(`Nova answers with ${now}. Keep that?`, true)) {
      return { ...before, name, saved: agent, isKept: !isChanged, outdatedKeys: [] };
    }
  }
  const name = named ?? await askService(task, questions);
  if (!name) return undefined;
  const { backend } = SERVICES[name];
  const baseUrl = backend === "openai"
    ? task.baseUrl ?? SERVICES[name].baseUrl ?? await askAddress(before, questions)
    : undefined;
  const isSame = isSameService(before, { backend, baseUrl });
  const outdatedKeys = isSame ? [] : await keysToReplace(settings, backend, task, questions);
  return { name, backend, baseUrl, saved: isSame ? agent : undefined, isKept: false, outdatedKeys };
}

async function askService({ clients }: SetupTask, questions: Questions): Promise<ServiceName | undefined> {
  if (!questions.asks) return clients[0]?.name;
  const isMissing = (name: ServiceName): boolean =>
    SERVICES[name].backend !== "openai" && !clients.some((client) => client.name === name);
  const names = SERVICE_NAMES.toSorted((a, b) => Number(isMissing(a)) - Number(isMissing(b)));
  const labels = Object.fromEntries(
    names.map((name) => [name, `${SERVICES[name].label}${isMissing(name) ? " (not installed)" : ""}`]),
  );
  for (;;) {
    const chosen = await questions.selectOne("What should Nova answer with?", [...names, "later"], {
      ...labels,
      later: "Decide later",
    });
    const name = names.find((one) => one === chosen);
    if (!name || !isMissing(name)) return name;
    questions.say(`Cannot find ${SERVICES[name].label}. ${SERVICES[name].help} Then run setup again.`);
  }
}

async function askAddress({ baseUrl }: ServiceAddress, questions: Questions): Promise<string> {
  if (!baseUrl && !questions.asks) throw new UserError("--agent other needs --base-url.");
  return await questions.text("The service's address?", baseUrl ?? "http://127.0.0.1:8080/v1", addressProblem);
}

/** The old service's keys, once the user has agreed to lose them. */
async function keysToReplace(
  settings: Settings,
  backend: ServiceAddress["backend"],
  task: SetupTask,
  questions: Questions,
): Promise<string[]> {
  const { agent } = settings;
  const old = savedAddress(agent).backend;
  if (!agent || (backend !== "openai" && !agent.model && !agent.command && !agent.baseUrl)) return [];
  const servers: Record<string, Pick<Settings, "agent">> = Reflect.get(settings, "community") ?? {};
  const others = [...agent.fallbacks ?? [], agent.utility, ...Object.values(servers).map((one) => one.agent)];
  if (others.some((one) => one && !one.baseUrl && (one.backend ?? old) === old)) {
    throw new UserError("Other models in nova.json use the service of agent. Change it there, so that none is lost.");
  }
  const keys = SERVICE_KEYS.filter((key) => agent[key] !== undefined);
  const question = `This replaces agent's ${keys.join(", ")} in nova.json. Go on?`;
  if (keys.length === 0 || task.replacesAgent || await questions.confirm(question, false)) return keys;
  throw new UserError(
    `agent in nova.json has another service's ${keys.join(", ")}. To replace that, pass --replace-agent.`,
  );
}
