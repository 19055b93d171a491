import { UserError } from "../../host/user_error.ts";
import { MAX_JSON_DEPTH } from "../../host/user_files.ts";

/** A schema looks at every item of a list before it looks at the length. The largest valid call has far fewer. */
const MAX_VALUES = 100_000;

/**
 * A call's arguments, ready for their schema. Some clients fill every optional argument with null, so those go.
 * `configuration` has no listed keys for a client to fill, and there null means "take this away".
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
