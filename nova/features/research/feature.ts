import { isText } from "../../../gateway/protocol/channel.ts";
import { UserError } from "../../../host/user_error.ts";
import { type Command, type CommandCall, USUAL_SURFACES } from "../../api/command.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { findById, readOperation, shortId } from "../../api/operation.ts";
import { channelOption, GUILD_OPTION, resolverOf } from "../../api/place_options.ts";
import { timestampTag } from "../../api/timestamp_tag.ts";
import { type ResearchJob, ResearchJobs } from "./jobs.ts";

const MAX_REQUEST_LENGTH = 4000;
const JOBS_SHOWN = 15;
const OPERATIONS = ["list", "status", "stop"];
const LEADING_CHANNEL = /^(<#\d+>|#[^\s:,.]+|https:\/\/\S*discord\S*\/channels\/\d+\/\d+)(?:[\s:,.]+|$)([^]*)$/;

/** Adds `nova research`, which runs a long request in a thread of its own, and `nova jobs`. */
export function open(context: FeatureContext): Feature {
  const jobs = new ResearchJobs(context);
  context.on("turnStart", ({ id }) => jobs.markRunning(id));
  context.on("turnEnd", (requestId, result) => jobs.end(requestId, result));
  return {
    commands: [researchCommand(jobs), jobsCommand(jobs)],
    ownsThread: (channelId) => jobs.threadIds.has(channelId),
    describeScope: ({ place }) => place === "servers" ? { researchJobs: jobs.all().slice(-JOBS_SHOWN) } : {},
    start: () => jobs.recover(),
  };
}

function researchCommand(jobs: ResearchJobs): Command {
  return {
    name: "research",
    description: "Investigate something in a new public thread",
    surfaces: USUAL_SURFACES,
    anywhere: true,
    argument: { name: "request", required: true, looksLike: /./, isFreeText: true },
    options: [
      { name: "request", description: "What to find out", required: true },
      GUILD_OPTION,
      channelOption("Where to open the thread; by default here", isText),
    ],
    async run(call) {
      if (!call.context.scopes.all.some(({ place }) => place === "servers")) {
        throw new UserError("Research needs me to listen in every server: `discord-nova listen --servers`.");
      }
      const { request, channelId } = await readRequest(call);
      const job = await jobs.open(request, channelId, call.byTool);
      return { text: `Researching in <#${job.threadId}>. Job \`${shortId(job)}\`.`, data: { ...job } };
    },
  };
}

async function readRequest(call: CommandCall): Promise<{ request: string; channelId: string }> {
  const { fields, value, guildId, channelId, context } = call;
  const [, leading, rest] = !guildId && LEADING_CHANNEL.exec(value) || [];
  const request = `${fields.request ?? rest ?? value}`.trim();
  if (!request || request.length > MAX_REQUEST_LENGTH) {
    throw new UserError(`Say what to research, in up to ${MAX_REQUEST_LENGTH} characters.`);
  }
  const named = fields.channel || leading;
  if (!named && guildId && channelId) return { request, channelId };
  if (!named) {
    throw new UserError(
      "From here I need a server and a channel for the thread. Use the `guild` and `channel` options of " +
        "`/nova research`, or write `nova research #channel <request>`.",
    );
  }
  const resolve = resolverOf(context);
  const server = fields.guild ? await resolve.server(`${fields.guild}`) : guildId;
  return { request, channelId: (await resolve.channel(`${named}`, server)).channelId };
}

function jobsCommand(jobs: ResearchJobs): Command {
  /** The jobs that a command may list. In public, only this server's. */
  const visible = ({ isPublic, guildId }: CommandCall): ResearchJob[] =>
    jobs.all().filter((job) => !isPublic || job.guildId === guildId);
  return {
    name: "jobs",
    description: "List, inspect or stop research jobs",
    surfaces: USUAL_SURFACES,
    usage: "nova jobs [status|stop <id>]",
    anywhere: true,
    argument: { name: "operation", looksLike: /^((list|status|stop|cancel)(\s+\S+)?|[\da-f-]{8,})$/i },
    options: [{ name: "operation", description: "By default, list", choices: OPERATIONS }, {
      name: "id",
      description: "The job",
      suggest: (call) =>
        visible(call).reverse().map((job) => ({ name: `${shortId(job)} ${job.state}`, value: job.id })),
    }],
    run(call) {
      const { operation, id } = readOperation(call, OPERATIONS);
      if (!id && operation !== "stop") {
        const all = visible(call);
        return { text: all.slice(-JOBS_SHOWN).map(lineFor).join("\n") || "There are no jobs.", data: { jobs: all } };
      }
      if (operation === "stop" && !jobs.stop(findById(visible(call), id, "jobs"))) {
        throw new UserError("That job is not running.");
      }
      const job = findById(visible(call), id, "jobs");
      return { text: lineFor(job), data: { ...job } };
    },
  };
}

function lineFor(job: ResearchJob): string {
  const { state, threadId, createdAt, error } = job;
  const started = timestampTag(Date.parse(createdAt), "R");
  return `- \`${shortId(job)}\` ${state}, started ${started}: <#${threadId}>${error ? ` ${error}` : ""}`;
}
