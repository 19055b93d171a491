import * as z from "zod/mini";
import { AgentError } from "../api/errors.ts";

type Shape = Record<string, z.ZodMiniType>;
type Fields<Of extends Shape> = { [Key in keyof Of]?: z.output<Of[Key]> };

/**
 * Part of a frame whose format is another program's to change. A field that is null or of another type counts as
 * missing, and one that is not named here is kept as it is.
 */
export function lenientObject<Of extends Shape>(shape: Of): z.ZodMiniType<Fields<Of>> {
  const lenient = Object.entries(shape).map(([key, type]) => [key, z.catch(z.optional(type), undefined)]);
  return z.looseObject(Object.fromEntries(lenient)) as z.ZodMiniType as z.ZodMiniType<Fields<Of>>;
}

/** What is not even an object has none of the fields. */
export function parseLenient<Value extends object>(schema: z.ZodMiniType<Value>, value: unknown): Partial<Value> {
  return schema.safeParse(value).data ?? {};
}

/** For an answer that is of no use unless it has this shape. */
export function parseResponse<Value>(schema: z.ZodMiniType<Value>, value: unknown, sender: string): Value {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  throw new AgentError(`${sender} gave an answer that I cannot read. Its version may not be supported.`, {
    cause: error,
  });
}
