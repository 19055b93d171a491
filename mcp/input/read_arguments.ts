import * as z from "zod";
import { isObject } from "../../host/is_object.ts";
import { validate } from "../../host/validate.ts";
import { tidyInput } from "./tidy_input.ts";

type Schema = z.core.JSONSchema.BaseSchema;

/** Pass this to `.meta()` on an optional text argument whose empty value must not be treated as missing. */
export const KEEPS_EMPTY = { keepsEmpty: true };

const jsonSchemas = new WeakMap<z.ZodObject, Schema>();

/**
 * Validates a call's arguments, accepting them as clients and models really send them: some quote every value, and some
 * fill every field. The schema decides what is decoded, so text always stays as it was written.
 */
export function readArguments<Input extends z.ZodObject>(
  input: Input,
  written: unknown,
  source: string,
): z.output<Input> {
  const schema = jsonSchemas.getOrInsertComputed(
    input,
    () => z.toJSONSchema(input, { io: "input", unrepresentable: "any" }),
  );
  // Tidy twice: before decoding, to refuse a huge call quickly, and after, for values that were inside JSON text.
  return validate(input, tidyInput(decode(tidyInput(written, source), schema), source), source);
}

/** Coerces a value to its schema's type where that is unambiguous. Anything else is left for validation to explain. */
function decode(written: unknown, schema: Schema): unknown {
  const forms = schema.anyOf ?? schema.oneOf ?? [schema];
  const formOf = (type: string): Schema | undefined => forms.find((form) => form.type === type);
  const takesText = forms.some(({ type }) => type === "string" || type === undefined);
  const value = typeof written === "string" && !takesText ? parse(written) : written;
  if (value === null || value === undefined) return value;

  const [list, object] = [formOf("array"), formOf("object")];
  if (Array.isArray(value)) return list ? decodeItems(value, list) : value;
  if (isObject(value) && object) return decodeProperties(value, object);
  if (forms.length > 1) return value;
  if (schema.enum && typeof value === "string") {
    return schema.enum.find((choice) => `${choice}`.toLowerCase() === value.toLowerCase()) ?? value;
  }
  // Accept only safe integers as text: a larger number, such as an ID, has already lost digits.
  if (schema.type === "string" && Number.isSafeInteger(value)) return `${value}`;
  // A single item stands for a list of one, unless it is a list that failed to parse.
  if (list && !(typeof value === "string" && /^\s*\[/.test(value))) return decodeItems([written], list);
  return value;
}

function decodeItems(values: unknown[], { items }: Schema): unknown[] {
  return isSchema(items) ? values.filter((value) => value !== "").map((value) => decode(value, items)) : values;
}

function decodeProperties(values: object, { properties = {}, required = [] }: Schema): object {
  return Object.fromEntries(
    Object.entries(values).map(([key, written]) => {
      const schema = Object.hasOwn(properties, key) ? properties[key] : undefined;
      if (!isSchema(schema)) return [key, written];
      return [key, !required.includes(key) && isPlaceholder(written, schema) ? undefined : decode(written, schema)];
    }),
  );
}

/**
 * Whether a value is only a placeholder: `""`, a list of empty items, or an object that lacks all its required fields.
 */
function isPlaceholder(value: unknown, { keepsEmpty, minItems = 0, required }: Schema): boolean {
  if (keepsEmpty) return false;
  // An empty list, where one is allowed, can mean "remove them all".
  if (Array.isArray(value)) return isEmpty(value) && value.length + minItems > 0;
  if (!isObject(value)) return value === "";
  return required !== undefined &&
    Object.entries(value).every(([key, inner]) =>
      isEmpty(inner) || (!required.includes(key) && (typeof inner === "number" || typeof inner === "boolean"))
    );
}

function isEmpty(value: unknown): boolean {
  return value === "" || (typeof value === "object" && value !== null && Object.values(value).every(isEmpty));
}

/** Parses JSON text, and returns any other text unchanged. */
function parse(text: string): unknown {
  // Accept Python's True, False and None too.
  const json = /^\s*(true|false|null|none)\s*$/i.test(text) ? text.toLowerCase().replace("none", "null") : text;
  try {
    // An ID without quotes keeps all its digits.
    return JSON.parse(json, (_, value, { source = "" } = {}) => /^\d{17,20}$/.test(source) ? source : value);
  } catch {
    return text;
  }
}

function isSchema(schema: z.core.JSONSchema.ArraySchema["items"]): schema is Schema {
  return isObject(schema);
}
