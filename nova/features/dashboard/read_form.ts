import type { Context } from "hono";
import * as z from "zod";
import { UserError } from "../../../host/user_error.ts";
import { validate } from "../../../host/validate.ts";
import type { FormFields } from "../../api/dashboard.ts";

const FORM = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));

/** A form arrives as one JSON object. */
export async function readForm({ req }: Context): Promise<FormFields> {
  const body = await req.json().catch((cause) => Promise.reject(new UserError("The body must be JSON.", { cause })));
  return validate(FORM, body, "That form");
}
