import { isDeepStrictEqual } from "node:util";
import type { AppResult } from "../../../../agents/mod.ts";
import { appData } from "../../../api/services/app_reader.ts";
import type { AppCondition } from "../definition/schedule.ts";

/**
 * Whether an app's result satisfies an alert's predicate. The path starts in the result's data or, if it leads nowhere
 * there, in the whole MCP result.
 */
export function predicateHolds({ path, operator, value }: AppCondition["predicate"], result: AppResult): boolean {
  const follow = (root: unknown): unknown =>
    path.reduce<unknown>(
      (here, key) => here !== null && Object.hasOwn(Object(here), key) ? Object(here)[key] : undefined,
      root,
    );
  const inData = follow(appData(result));
  const isInResult = path[0] === "structuredContent" || (path[0] === "content" && typeof path[1] === "number");
  const found = inData === undefined && isInResult ? follow(result) : inData;
  if (operator === "exists") return found !== undefined && found !== null;
  if (operator === "equals") return isDeepStrictEqual(found, value);
  if (Array.isArray(found)) return found.some((item) => isDeepStrictEqual(item, value));
  return typeof found === "string" && found.toLowerCase().includes(`${value}`.toLowerCase());
}
