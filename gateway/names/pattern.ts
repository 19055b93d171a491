import { runInNewContext } from "../../host/lazy_node.ts";
import { messageOf, UserError } from "../../host/user_error.ts";

const TIME_LIMIT_MS = 500;

/** Compiles a caller's regular expression into a filter that cannot hang the server. */
export function nameFilter(source: string): <Named extends { name?: string | null }>(items: Named[]) => Named[] {
  let pattern: RegExp;
  try {
    pattern = new RegExp(source, "i");
  } catch (cause) {
    throw new UserError(`namePattern is not valid. ${messageOf(cause)}. Put \\ before a literal ( [ * + or ?.`, {
      cause,
    });
  }
  return (items) => {
    const filter = () => items.filter(({ name }) => pattern.test(name ?? ""));
    try {
      // Only the vm's watchdog can interrupt a match that is backtracking.
      return runInNewContext("filter()", { filter }, { timeout: TIME_LIMIT_MS });
    } catch (cause) {
      throw new UserError("namePattern is too slow to match. Avoid nested repeats such as (a+)+.", { cause });
    }
  };
}
