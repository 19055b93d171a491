import { modelLabel, type UsageWindow } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import { abortable } from "../../../host/wait.ts";
import { type Command, type CommandCall, USUAL_SURFACES } from "../../api/command.ts";
import type { UncertainDelivery } from "../../api/messenger.ts";
import { readObject } from "../../api/operation.ts";
import { plainText } from "../../api/plain_text.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import { asCodeList, joinLines, secondsText } from "../../api/wording.ts";
import { deliveryButtons } from "../messaging/buttons.ts";
import { type CommandDependencies, conversationsIn, settingsIn, turnsIn } from "./dependencies.ts";

const USAGE_MS = 2000;
const DELIVERIES_SHOWN = 10;

const relativeTime = (ms: number): string => waitEndTag(ms, "R");

function windowText({ minutes, usedPercent, resetsAt }: UsageWindow): string {
  const span = !minutes
    ? ""
    : minutes % 1440 === 0
    ? `${minutes / 1440}-day `
    : `${Number((minutes / 60).toFixed(1))}-hour `;
  return `Used ${Math.round(usedPercent)}% of the ${span}limit${
    resetsAt ? `, which resets ${relativeTime(resetsAt)}` : ""
  }.`;
}

/** In public, only the uncertain deliveries of that channel are listed. */
function uncertainFor({ context, isPublic, channelId }: CommandCall): UncertainDelivery[] {
  return context.messenger.uncertain().filter((delivery) => !isPublic || delivery.channelId === channelId);
}

/** The commands that say what Nova is doing and has done. */
export function reportCommands(core: CommandDependencies): Command[] {
  return [
    {
      name: "status",
      description: "Show what I am doing, my settings here, and usage",
      surfaces: USUAL_SURFACES,
      anywhere: true,
      async run(call) {
        const { agents, usageLimits, plan, listening } = core;
        const turns = turnsIn(core, call);
        const places = listening.all.map(({ place, mode }) =>
          ({ dms: "your DMs", servers: "mentions in servers" })[place] ?? `<#${place}> (${mode})`
        );
        if (!call.scope) return { text: `I am not listening here. I listen to ${places.join(", ")}.` };
        const settings = settingsIn(core, call);
        const usage = await abortable(agents.get(settings.agent).usage(), AbortSignal.timeout(USAGE_MS)).catch(
          (): UsageWindow[] => [],
        );
        const limit = usageLimits.of(settings);
        const isFast = plan.agents.backEnds[settings.agent]?.backend === "codex" && settings.tier !== "default";
        const generating = turns.some(({ isRunning }) => isRunning);
        const queued = turns.filter(({ isRunning }) => !isRunning).length;
        const uncertain = uncertainFor(call).length;
        const problems = [
          ...uncertain ? [`${uncertain} delivery(s) uncertain: see \`nova deliveries\`.`] : [],
          ...call.isPublic ? [] : core.features.problems.map((problem) => plainText(problem, 300)),
        ];
        return {
          text: joinLines(
            `${settings.paused ? "Paused" : generating ? "Answering" : "Ready"}${
              queued > 0 ? `, with ${queued} waiting` : ""
            }.`,
            `Model ${asCodeList([modelLabel(settings)])}, effort ${asCodeList([settings.effort ?? "default"])}, ${
              settings.timeoutMs / 1000
            } s for an answer.`,
            isFast &&
              "Fast is on, which uses a subscription at 2.5 times the standard rate. `nova fast off` ends that.",
            limit &&
              `${limit.isGuess ? "It reached a usage limit. New messages go to it again" : "Its usage limit lifts"} ${
                relativeTime(limit.until)
              }.`,
            ...usage.map(windowText),
            ...problems,
            !call.isPublic && `Listening to ${places.join(", ")}.`,
          ),
          data: {
            ...settings,
            generating,
            queued,
            usage,
            limitLiftsAt: limit?.until,
            gateway: core.gatewayStatus(),
            problems,
          },
        };
      },
    },
    {
      name: "details",
      description: "Show the last answer's tools, counts and timings",
      surfaces: USUAL_SURFACES,
      run(call) {
        const requestId = call.value;
        const record = conversationsIn(core, call).flatMap(({ records }) => records).findLast((one) =>
          !requestId || one.requestId === requestId
        );
        if (!record) return { text: "I have no details of that answer." };
        const { model, tools, stages, usage, messages } = record;
        const uses = [...Map.groupBy(tools, ({ name }) => name)].map(([name, calls]) => {
          const failed = calls.filter((one) => one.failed).length;
          return `- \`${name}\` × ${calls.length}, ${secondsText(calls.reduce((sum, { ms }) => sum + ms, 0))}${
            failed ? `, ${failed} failed` : ""
          }`;
        });
        const times = [
          stages.firstSend !== undefined && `first after ${secondsText(stages.firstSend)}`,
          stages.total !== undefined && `done in ${secondsText(stages.total)}`,
        ];
        return {
          text: joinLines(
            `${asCodeList([model])}: ${[`${messages} message(s)`, ...times].filter(Boolean).join(", ")}.`,
            ...uses.length > 0 ? uses : ["No tools."],
            usage?.inputTokens !== undefined &&
              `${usage.inputTokens} tokens in (${usage.cachedInputTokens ?? 0} cached), ${usage.outputTokens} out.`,
          ),
          data: { ...record },
        };
      },
    },
    {
      name: "voice",
      description: "Show whether voice notes work, and what is missing",
      surfaces: USUAL_SURFACES,
      anywhere: true,
      run() {
        const { voice, speech, configuration } = core.plan;
        const missing = [
          ...configuration.settings.media ? [] : ["media: true in nova.json"],
          ..."missing" in voice ? voice.missing : [],
        ];
        const text = missing.length > 0
          ? joinLines("Voice notes need:", ...missing.map((what) => `- ${what}`))
          : `Voice notes are on (${voice.backend}).`;
        const unspoken = "missing" in speech ? speech.missing : [];
        const replies = core.preferences.values.voiceReplies ? "off` stops" : "on` starts";
        const speechText = unspoken.length > 0
          ? joinLines("Speaking needs:", ...unspoken.map((what) => `- ${what}`))
          : `Speech is on (${speech.backend}). \`nova set voice replies ${replies} spoken answers to your voice notes.`;
        return {
          text: speech.backend === "disabled" ? text : joinLines(text, speechText),
          data: {
            backend: voice.backend,
            ready: missing.length === 0,
            missing,
            speech: { backend: speech.backend, ready: unspoken.length === 0, missing: unspoken },
          },
        };
      },
    },
    {
      name: "projects",
      description: "List the local projects that I can read in your DM",
      surfaces: USUAL_SURFACES,
      anywhere: true,
      run({ isPublic }) {
        if (isPublic) throw new UserError("Ask for that in your DM, or with `/nova projects`, which only you see.");
        const projects = core.plan.configuration.roots.projects.map(({ id, name }) => ({ id, name }));
        return {
          text: joinLines(...projects.map(({ id, name }) => `- ${name} (\`${id}\`)`)) ||
            "There are none. Add `projectRoots` to nova.json.",
          data: { projects },
        };
      },
    },
    {
      name: "deliveries",
      description: "List messages that may or may not have been posted",
      surfaces: USUAL_SURFACES,
      anywhere: true,
      run(call) {
        const deliveries = uncertainFor(call);
        const shown = deliveries.slice(0, DELIVERIES_SHOWN);
        return {
          text: joinLines(
            ...shown.map(({ id, channelId, at }) => `- \`${id}\` in <#${channelId}>, ${relativeTime(Date.parse(at))}`),
          ) ||
            "No delivery is uncertain.",
          buttons: shown.flatMap(({ id }) => deliveryButtons(id)),
          data: { deliveries },
        };
      },
    },
    {
      name: "resolve-delivery",
      description: "Say whether an uncertain message was posted",
      surfaces: ["text", "tool"],
      usage: "nova resolve-delivery <id> delivered|lost",
      argument: { name: "value", required: true, looksLike: /./ },
      anywhere: true,
      run(call) {
        const { value, fields } = call;
        const [word, outcome = ""] = value.toLowerCase().split(/\s+/);
        const { id, delivered }: Record<string, unknown> = fields.id
          ? fields
          : value.startsWith("{")
          ? readObject(value.replace(/[“”]/g, '"'))
          : { id: word, delivered: { delivered: true, lost: false }[outcome] };
        if (typeof id !== "string" || typeof delivered !== "boolean") {
          throw new UserError("Write `nova resolve-delivery <id> delivered`, or the same with `lost`.");
        }
        if (!core.messenger.resolve(id, delivered)) {
          throw new UserError("No uncertain delivery has that ID. `nova deliveries` lists them.");
        }
        return { text: delivered ? "Noted as delivered." : "Noted as lost.", data: { id, delivered } };
      },
    },
  ];
}
