import { join } from "node:path";
import { createLog, type Log } from "../log.ts";
import { appendToLog } from "./log_file.ts";
import type { Plan } from "./plan.ts";

const RECENT_LINES = 500;

export interface SupervisorLogOptions {
  /** If false, the log goes to standard error. */
  logToFile: boolean;
  /** A test replaces it, to read the lines. */
  writeLog?: typeof appendToLog;
}

/** The one log of a supervisor and all of its listeners. It keeps the latest lines for the dashboard. */
export class SupervisorLog {
  readonly path?: string;
  readonly recentLines: string[] = [];
  readonly #append: typeof appendToLog;

  constructor(folder: string, { logToFile, writeLog = appendToLog }: SupervisorLogOptions) {
    this.path = logToFile ? join(folder, "listener.log") : undefined;
    this.#append = writeLog;
  }

  readonly write = (line: string): void => {
    this.#append(this.path, line);
    if (this.recentLines.push(line) > RECENT_LINES) this.recentLines.shift();
  };

  /** A logger for the supervisor's own events, at the level and in the format that a plan sets. */
  loggerFor({ configuration }: Plan): Log {
    return createLog(configuration, this.write);
  }
}
