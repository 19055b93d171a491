import * as z from "zod/mini";
import { AgentError } from "../api/errors.ts";

type Shape = Record<string, z.ZodMiniType>;
type Fields<Of extends Shape> = { [Key in keyof Of]?: z.output<Of[Key]> };

/**
 * An object schema for JSON whose format another program may change. Every field is optional, a null or mistyped field
 * counts as missing, and unlisted fields are kept.
 */
export function lenientObject<Of extends Shape>(shape: Of): z.ZodMiniType<Fields<Of>> {
  const lenient = Object.entries(shape).map(([key, type]) => [key, z.catch(z.optional(type), undefined)]);
  return z.looseObject(Object.fromEntries(lenient)) as z.ZodMiniType as z.ZodMiniType<Fields<Of>>;
}

/** Parses with a `lenientObject` schema. A value that is not an object gives `{}`. */
export function parseLenient<Value extends object>(schema: z.ZodMiniType<Value>, value: unknown): Partial<Value> {
  return schema.safeParse(value).data ?? {};
}

/** Parses a response that must match `schema`, and otherwise throws an `AgentError` that names `sender`. */
export function parseResponse<Value>(schema: z.ZodMiniType<Value>, value: unknown, sender: string): Value {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  throw new AgentError(`${sender} gave an answer that I cannot read. Its version may not be supported.`, {
    cause: error,
  });
}
