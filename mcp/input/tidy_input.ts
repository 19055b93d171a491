import { UserError } from "../../host/user_error.ts";
import { MAX_JSON_DEPTH } from "../../host/user_files.ts";

/**
 * Zod checks every item of a list before its length, so huge input is refused first. No valid call has this many
 * values.
 */
const MAX_VALUES = 100_000;

/**
 * Prepares a call's arguments for validation. Drops nulls, since some clients fill every optional argument with null.
 * Inside `configuration` a null is kept, because there it means "remove this key".
 */
export function tidyInput(written: unknown, source: string): unknown {
  let count = 0;
  const tidy = (value: unknown, depth: number, keepsNull: boolean): unknown => {
    if (++count > MAX_VALUES) throw new UserError(`${source}: they hold more than ${MAX_VALUES} values.`);
    if (!value || typeof value !== "object") return value;
    if (depth > MAX_JSON_DEPTH) {
      throw new UserError(`${source}: they are nested more than ${MAX_JSON_DEPTH} levels deep.`);
    }
    if (Array.isArray(value)) return value.map((item) => tidy(item, depth + 1, keepsNull));
    return Object.fromEntries(
      Object.entries(value).filter(([, inner]) => inner !== undefined && (keepsNull || inner !== null))
        .map(([key, inner]) => [key, tidy(inner, depth + 1, keepsNull || key === "configuration")]),
    );
  };
  return tidy(written, 1, false);
}
