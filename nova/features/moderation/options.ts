import { isId } from "../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../host/user_error.ts";
import type { ServerCall } from "../../api/server_command.ts";
import type { Option } from "../../api/command.ts";

const UNITS: [RegExp, number][] = [
  [/^s(ec(ond)?s?)?$/, 1],
  [/^m(in(ute)?s?)?$/, 60],
  [/^h((ou)?rs?)?$/, 3600],
  [/^d(ays?)?$/, 86_400],
  [/^w(eeks?)?$/, 604_800],
];

export const USER: Option = { name: "user", description: "Who", type: "User", required: true };
export const ROLE: Option = { name: "role", description: "Which role", type: "Role", required: true };
export const CHANNEL: Option = { name: "channel", description: "This one, unless you choose another", type: "Channel" };

/** Discord sees to it that an option is there and is of its type, but a row need not be run by Discord. */
export function textIn({ given }: ServerCall, name: string): string {
  const text = given[name];
  if (!text) throw new UserError(`Give \`${name}\`.`);
  return text;
}

export function idIn(call: ServerCall, name: string): string {
  const id = textIn(call, name);
  if (!isId(id)) throw new UserError(`\`${name}\` must be an ID.`);
  return id;
}

export function countIn(call: ServerCall, name: string, min: number, max: number): number {
  const count = Number(textIn(call, name));
  if (Number.isInteger(count) && count >= min && count <= max) return count;
  throw new UserError(`\`${name}\` must be a whole number from ${min} to ${max}.`);
}

/** Reads `90s`, `1h30m` or `2 days`. A bare number is in `bareUnit`. */
export function secondsIn(call: ServerCall, name: string, bareUnit: "s" | "m"): number {
  // The patterns below would be slow on a long one, and no duration is.
  const written = textIn(call, name).replace(/^[^]{41,}$/, "?").toLowerCase().replace(/^off$/, "0").replace(
    /^[\d.]+$/,
    `$&${bareUnit}`,
  );
  let seconds = 0;
  const rest = written.replace(/(\d+(?:\.\d+)?) *([a-z]+)[ ,]*/g, (_, amount: string, unit: string) => {
    seconds += Number(amount) * (UNITS.find(([pattern]) => pattern.test(unit))?.[1] ?? NaN);
    return "";
  });
  if (rest || Number.isNaN(seconds)) throw new UserError(`Write \`${name}\` like 30s, 10m, 1h30m or 7d.`);
  return Math.round(seconds);
}
