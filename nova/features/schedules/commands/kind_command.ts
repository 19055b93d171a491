import { UserError } from "../../../../host/user_error.ts";
import { assertDirect, type Command, USUAL_SURFACES } from "../../../api/command.ts";
import { shortId } from "../../../api/operation.ts";
import type { Schedules } from "../running/schedules.ts";
import { OPERATIONS, runOperation } from "./operations.ts";
import { inOptionNames, type KindWithOptions, OPTIONS } from "./options.ts";
import { TYPED_ARGUMENT } from "./typed_forms.ts";

const DESCRIPTIONS: Record<KindWithOptions, string> = {
  reminder: "Add, list or change reminders",
  alert: "Add, list or change alerts on new messages or an app",
  digest: "Add, list or change summaries of what is new",
};

/** The command that lists and changes the schedules of one kind. */
export function scheduleCommand(kind: KindWithOptions, schedules: Schedules): Command {
  const suggest = () =>
    schedules.listed(kind).map((one) => ({
      name: `${shortId(one)} ${"content" in one ? one.content : one.query || "messages"}`,
      value: one.id,
    }));
  return {
    name: kind,
    alias: `${kind}s`,
    description: DESCRIPTIONS[kind],
    surfaces: USUAL_SURFACES,
    usage: `nova ${kind} [add <json>|run|pause|resume|remove <id>]`,
    anywhere: true,
    hasLastingButtons: true,
    argument: { name: "operation", looksLike: TYPED_ARGUMENT, isFreeText: true },
    options: [
      ...OPTIONS[kind],
      { name: "operation", description: "By default, add what is given, or else list", choices: [...OPERATIONS] },
      { name: "id", description: `The ${kind} to change`, suggest },
      { name: "configuration", description: "JSON, in place of the other options" },
    ],
    run(call) {
      if (kind !== "digest" || call.isPublic) assertDirect(call);
      schedules.assertListening();
      return runOperation(kind, call, schedules).catch((error) => {
        const isByOptions = ["when", "until", "every", "zone"].some((name) => call.fields[name]);
        throw isByOptions && error instanceof UserError ? new UserError(inOptionNames(error.message)) : error;
      });
    },
  };
}
