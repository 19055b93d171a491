import * as z from "zod/mini";

export const discordId = z.string().check(z.regex(/^\d{17,20}$/, "must be a Discord ID: 17 to 20 digits"));
export const shortName = z.string().check(z.regex(/^[\w-]{1,40}$/, "must be 1 to 40 letters, digits, _ or -"));
export const variableName = z.string().check(
  z.regex(/^[A-Za-z_]\w*$/, "must be the bare name of a variable, such as WORK_TOKEN: not ${…} and not its value"),
);

export const text = (max: number) => z.optional(z.string().check(z.maxLength(max)));
export const whole = (min: number, max: number) => z.optional(z.int().check(z.gte(min), z.lte(max)));
