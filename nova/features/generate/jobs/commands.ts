import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall, Reply } from "../../../api/command.ts";
import { yesOrNo } from "../../../api/yes_or_no.ts";
import { type Jobs, mayStop } from "./jobs.ts";
import { buttonFor, JOB_COMMAND } from "./wording.ts";

/** `/making` lists what is being made. A job's buttons run it too, with an action and the job's ID. */
export function jobCommands(jobs: Jobs): Command[] {
  return [{
    name: JOB_COMMAND,
    description: "Show the pictures, videos and songs that are being made for you",
    surfaces: ["text", "slash"],
    level: "anyone",
    isListedFor: (person) => jobs.isOpenTo(person),
    isForEveryone: true,
    hasLastingButtons: true,
    anywhere: true,
    recognise({ text, repliesTo, follows }) {
      const answer = yesOrNo(text);
      const offered = answer && jobs.offeredBy(repliesTo ?? follows);
      return offered ? `${answer === "yes" ? "start" : "cancel"} ${offered.id}` : undefined;
    },
    async run(call) {
      const { actor, value } = call;
      const [action, id] = value.split(" ");
      if (!id) return list(jobs, call);
      if (call.byTool) throw new UserError("Only a person can decide that, in Discord.");
      if (action === "stop") jobs.stop(id, actor);
      else if (action === "cancel") jobs.cancel(id, actor);
      else await jobs.confirm(id, actor);
      return { text: "Done.", isToldAnyway: true };
    },
  }];
}

function list(jobs: Jobs, { actor, isPublic, guildId }: CommandCall): Reply {
  const shown = jobs.running()
    .filter((record) => mayStop(actor, record) && (!isPublic || record.audience.guildId === guildId)).slice(0, 20);
  const lines = shown.map((record, index) =>
    `${index + 1}. A ${jobs.nounOf(record)} for <@${record.actor.id}>, in <#${record.audience.channelId}>`
  );
  return {
    text: lines.join("\n") || "I am making nothing for you just now.",
    buttons: shown.map((record, index) => buttonFor(`Stop ${index + 1}`, "stop", record)),
  };
}
