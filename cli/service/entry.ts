/** The service's name in every service manager. */
export const SERVICE_NAME = "discord-nova";

/**
 * The pause before a failed start is tried again. Discord resets the token of a bot that opens 1,000 Gateway sessions
 * in a day, and this allows at most 720.
 */
export const RETRY_SECONDS = 120;

/** What a service manager is to run. */
export interface ServiceEntry {
  /** The program's absolute path, and then its arguments. */
  command: string[];
  /** Never a secret: other users may be able to read a service's definition. */
  variables?: Record<string, string>;
}
