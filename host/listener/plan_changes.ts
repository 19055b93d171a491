import { sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isObject } from "../is_object.ts";
import { listenPolicy } from "./listen_policy.ts";
import type { Plan } from "./plan.ts";

const MAX_LISTED = 12;
const VERBS = [["net", "reach"], ["read", "read"], ["write", "write"], ["run", "run"]] as const;

/** What differs between two plans, in sentences for the owner. It names keys and never their values. */
export function describeChanges(...plans: [before: Plan, after: Plan]): string {
  // A plan that has crossed a pipe has lost its undefined fields.
  const [before, after]: [Plan, Plan] = JSON.parse(JSON.stringify(plans));
  const keys = changedKeys(before.configuration.settings, after.configuration.settings);
  const features = (plan: Plan): string[] => Object.keys(plan.features);
  const sentences = [
    sentence("Changed in nova.json:", keys) ||
    (isDeepStrictEqual(before, after)
      ? "Nothing had changed."
      : "nova.json is as it was, but a variable, a program or a folder has changed."),
    sentence("Now on:", without(features(after), features(before))),
    sentence("Now off:", without(features(before), features(after))),
    ...VERBS.flatMap(([kind, verb]) => {
      // Nova's own files come and go with its features, which is no news.
      const targets = (plan: Plan): string[] =>
        listenPolicy(plan)[kind].map(({ target }) => target)
          .filter((target) => kind === "run" || !target.startsWith(plan.configuration.folders.data + sep));
      return [
        sentence(`Nova may now ${verb}`, without(targets(after), targets(before))),
        sentence(`Nova may no longer ${verb}`, without(targets(before), targets(after))),
      ];
    }),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** The dotted paths at which two values differ. A list counts as one value. */
function changedKeys(before: unknown, after: unknown, path: string[] = []): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isObject(before) || !isObject(after)) return [path.join(".")];
  return Object.keys({ ...before, ...after }).flatMap((key) => changedKeys(before[key], after[key], [...path, key]));
}

function without(all: string[], others: string[]): string[] {
  return [...new Set(all).difference(new Set(others))];
}

function sentence(lead: string, names: string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return names.length > 0
    ? `${lead} ${names.slice(0, MAX_LISTED).map((name) => `\`${name}\``).join(", ")}${more}.`
    : "";
}
