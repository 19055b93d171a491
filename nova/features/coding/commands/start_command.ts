import { isText } from "../../../../gateway/protocol/channel.ts";
import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import type { Member } from "../../../api/actor.ts";
import type { Command, CommandCall, Reply } from "../../../api/command.ts";
import type { Button } from "../../../api/messenger.ts";
import { channelOption } from "../../../api/place_options.ts";
import { screenWords } from "../../../api/services/screen_words.ts";
import { asCodeList } from "../../../api/wording.ts";
import { whyNoWorktree } from "../checkout/checkout.ts";
import {
  type CodeCommand,
  describeSetup,
  memberOf,
  readFields,
  setupFrom,
  setupOptions,
} from "../running/code_command.ts";
import { workspacesOpenIn } from "../running/elevate.ts";
import type { CodingService } from "../running/service.ts";
import { openSessionThread, threadParentFor, titleFrom } from "./session_thread.ts";
import {
  claimWorktree,
  describeUse,
  describeWorktree,
  readWorktreeChoice,
  sessionUsing,
  withKeptAgent,
  worktreeOption,
} from "../running/worktree_choice.ts";

const BUTTON_COMMAND = "start-coding";

type Fields = Record<string, string | undefined>;

export function startCommand(coding: CodingService): CodeCommand {
  return {
    name: "code start",
    description: "Start a session in a new private thread",
    level: "elevated",
    usage: "code start [workspace:… agent:… model:… channel:… worktree:yes] <request>",
    argument: { name: "request", looksLike: /./, isFreeText: true },
    options: [
      { name: "request", description: "What to do", required: true },
      ...setupOptions(coding),
      channelOption("Where to open the thread; by default here", isText),
      worktreeOption(coding),
    ],
    run(call) {
      const { fields, rest } = readFields(call, "channel", "worktree");
      return start(call, { ...fields, request: fields.request ?? rest.trim() }, coding);
    },
  };
}

/** The command behind the buttons that choose where a request runs. Their value holds all its options. */
export function startButtonCommand(coding: CodingService): Command {
  return {
    name: BUTTON_COMMAND,
    description: "Start the session",
    surfaces: [],
    usage: "code start worktree:yes <request>",
    hasLastingButtons: true,
    anywhere: true,
    run: async (call) => ({ ...await start(call, JSON.parse(call.value), coding), replacesPressed: true }),
  };
}

async function start(call: CommandCall, fields: Fields, coding: CodingService): Promise<Reply> {
  const { sessions } = coding;
  const { request } = fields;
  if (!request) throw new UserError("Say what to do: `code start <request>`.");
  const member = memberOf(call);
  const setup = setupFrom(member ? asMember(fields, member, coding) : withKeptAgent(fields, coding), coding, member);
  const workspace = sessions.workspace(setup.workspaceId);
  const parent = await threadParentFor(call, fields.channel, coding);
  await screenWords(coding.context, call, "code start", request);
  const button = (label: string, worktree: string): Button => ({
    label,
    command: BUTTON_COMMAND,
    value: JSON.stringify({ ...fields, worktree }),
  });

  const written = readWorktreeChoice(fields.worktree);
  const choice = written ?? workspace.isolation === "worktree";
  const other = choice || member ? undefined : sessionUsing(workspace, coding);
  const lack = (choice || other) && await whyNoWorktree(workspace, sessions);
  if (choice && lack) {
    const buttons = member ? [] : [button("Work in the folder itself", "no")];
    return { text: `A worktree needs a git repository, and ${lack}.`, failed: true, buttons };
  }
  if (other && !lack && written === undefined) {
    return {
      text: `${describeUse(other)} Give this one a worktree and a branch of its own?`,
      buttons: [button("Own worktree", "yes"), button("Share the checkout", "no")],
    };
  }

  using claim = choice ? await claimWorktree(choice, setup, request, coding) : undefined;
  const where = claim ? `\n-# ${await describeWorktree(claim.stored, sessions)}` : "";
  const session = await openSessionThread(
    parent,
    { ...setup, ...claim?.fields, title: titleFrom(request), memberId: member?.id },
    `${describeSetup(setup)}${member ? `, for <@${member.id}>` : ""}:\n${
      shorten(request, 1700 - where.length)
    }${where}`,
    coding,
  );
  coding.turns.ask(session, request, call.actor.id);
  const shared = other && lack ? ` ${describeUse(other)} Without git, the two share their files.` : "";
  return { text: `Started in <#${session.id}>.${shared}` };
}

/** A member works only here, and only in a workspace that is opened to their server. */
function asMember(
  fields: Fields,
  member: Member,
  { context, sessions }: CodingService,
): Fields {
  const open = workspacesOpenIn(context, member.guildId);
  const workspace = open.find((id) =>
    fields.workspace ? id.toLowerCase() === fields.workspace.toLowerCase() : open.length === 1
  );
  if (!workspace) throw new UserError(`Name one of these workspaces: ${asCodeList(open)}.`);
  if (fields.channel || fields.model) throw new UserError("Only Nova's owner can choose the channel or the model.");
  if (fields.worktree) throw new UserError("Only Nova's owner can choose a worktree.");
  const earlier = sessions.all().find(({ memberId }) => memberId === member.id);
  if (earlier) throw new UserError(`You have a session already, in <#${earlier.channelId}>.`);
  return { ...fields, workspace };
}
