import { UserError } from "../../host/user_error.ts";
import type { ServiceEntry } from "./entry.ts";

/** Runs one of the system's programs, by name. Undefined if there is no such program. */
export type RunProgram = (name: string, ...args: string[]) => Promise<{ ok: boolean; output: string } | undefined>;

export interface ManagerOptions {
  /** The service's name. */
  name: string;
  home: string;
  variables: Readonly<Record<string, string | undefined>>;
  run: RunProgram;
}

export interface ServiceState {
  /** Whether the manager will start it by itself. */
  isInstalled: boolean;
  /** Whether the manager is running it, or about to try again, which it can be without being installed. */
  isActive?: boolean;
  /** Whether its process has ended with an error, if the manager can tell. */
  hasFailed?: boolean;
  /** The manager's own word for it. */
  detail?: string;
}

/** One service in the user's own service manager. */
export interface ServiceManager {
  label: string;
  /** Where the service's output is, as the rest of "See …". */
  log: string;
  /** The path of the file that says what to run. */
  path: string;
  /** The content of that file. */
  define(entry: ServiceEntry): string;
  /** Throws if the manager cannot be reached. */
  state(): Promise<ServiceState>;
  /** Registers the file, and starts the service. */
  start(): Promise<void>;
  /** Stops the service if it is running, and keeps it from starting again. */
  remove(): Promise<void>;
  /** Called once the file is deleted. */
  afterDelete?(): Promise<void>;
  /** Whether the listener is no child of the manager's, and so has to be stopped apart. */
  isDetached?: boolean;
  /** When the service runs, as a sentence. */
  describeLifetime(): Promise<string> | string;
}

/** Runs a program, and gives its output. Throws with that output if it fails. */
export async function mustRun(run: RunProgram, name: string, ...args: string[]): Promise<string> {
  const result = await run(name, ...args);
  if (result?.ok) return result.output;
  throw new UserError(result ? `"${[name, ...args].join(" ")}" failed: ${result.output}` : `Cannot find ${name}.`);
}

export function escapeXml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
