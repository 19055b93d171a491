import { UserError } from "../../../../host/user_error.ts";
import type { Invocation, Option } from "../../../api/command.ts";
import { assertRepository, branchOf, closeWorktree, readTaskName } from "../checkout.ts";
import { type Session, taskId } from "../sessions.ts";
import type { Studio } from "../studio.ts";
import { bind, type CodeCommand, describeSeat, readFields, SEAT_OPTIONS, seatFrom } from "./code_command.ts";

const MAX_TASKS = 50;
/** A name may be typed with spaces for its hyphens. */
const ONE_LINE = /^.{1,200}$/;

/** A channel in which each task has a session, a worktree and a branch of its own. */
export function taskCommands(studio: Studio | undefined): CodeCommand[] {
  const suggest: Option["suggest"] = (call) => studio ? tasksIn(call, studio).map(({ task = "" }) => task) : [];
  return [
    {
      name: "code task new",
      description: "Make a task, with its own worktree and branch",
      usage: "code task new [workspace:… agent:… model:…] <name>",
      argument: { name: "name", looksLike: ONE_LINE },
      options: [{ name: "name", description: "Such as fix-login", required: true }, ...SEAT_OPTIONS],
      run: create,
    },
    {
      name: "code task list",
      description: "List the open tasks",
      run(call, studio) {
        const active = tasksChannel(call, studio).activeTasks?.[call.nova.ownerId];
        const lines = tasksIn(call, studio).map((one) =>
          `- \`${one.task}\`${one.task === active ? " (active)" : ""}: ${
            studio.turns.stateOf(one) ?? one.outcome ?? "new"
          }`
        );
        return { text: lines.join("\n") || "There are none. `code task new <name>` makes one." };
      },
    },
    {
      name: "code task current",
      description: "Show your active task",
      run: (call, studio) => ({ text: describeTask(taskNamed(call, studio)) }),
    },
    {
      name: "code task switch",
      description: "Make another task your active one",
      argument: { name: "name", required: true, looksLike: ONE_LINE, suggest },
      run(call, studio) {
        if (!call.value) throw new UserError("Say which: `code task switch <name>`.");
        return { text: activate(taskNamed(call, studio), call, studio) };
      },
    },
    {
      name: "code task close",
      description: "Close a task; uncommitted or unmerged work is kept",
      argument: { name: "name", looksLike: ONE_LINE, suggest },
      async run(call, studio) {
        const task = taskNamed(call, studio);
        studio.assertIdle(task);
        // Nothing new may start in the worktree while it is looked over.
        using _ = studio.hold(call.channelId ?? "");
        await studio.pool.close(task.id);
        const kept = await closeWorktree(task, studio.sessions);
        studio.sessions.delete(task.id);
        return { text: `Closed \`${task.task}\`. ${kept}`.trim() };
      },
    },
  ];
}

async function create(call: Invocation, studio: Studio): Promise<{ text: string }> {
  const { sessions } = studio;
  const { fields, rest } = readFields(call);
  const name = readTaskName(fields.name ?? rest);
  const usual = studio.serves(call.channelId ?? "") ? tasksChannel(call, studio) : undefined;
  const seat = seatFrom({
    workspace: usual?.workspaceId,
    agent: usual?.harness,
    model: fields.agent ? undefined : usual?.model,
    ...fields,
  }, studio);
  if (usual && usual.workspaceId !== seat.workspaceId) {
    throw new UserError(
      `This channel's tasks are in \`${usual.workspaceId}\`. Use another channel for that workspace.`,
    );
  }
  await assertRepository(sessions.workspace(seat.workspaceId), sessions);
  const id = taskId(seat.workspaceId, name);
  if (sessions.get(id)) throw new UserError(`That task exists. \`code task switch ${name}\` goes to it.`);
  if (sessions.all().filter(({ task }) => task).length >= MAX_TASKS) {
    throw new UserError(`${MAX_TASKS} tasks are open, which is the limit. Close one first.`);
  }
  const { channelId, guildId } = usual ?? bind(call, studio, seat, "tasks");
  const task = sessions.create({ ...seat, id, title: name, task: name, channelId, guildId, startsAfter: call.id });
  return { text: activate(task, call, studio) };
}

function tasksChannel({ channelId = "" }: Invocation, studio: Studio): Session {
  const binding = studio.sessions.get(channelId);
  if (binding?.mode === "tasks") return binding;
  throw new UserError(
    binding
      ? "This place has a session, and no tasks. `code detach` ends that."
      : "This place has no tasks. `code task new <name>` makes one.",
  );
}

function tasksIn(call: Invocation, studio: Studio): Session[] {
  const { workspaceId } = tasksChannel(call, studio);
  return studio.sessions.all().filter((one) => one.task && one.workspaceId === workspaceId);
}

/** By default, the caller's active one. */
export function taskNamed(call: Invocation, studio: Studio): Session {
  const name = call.value.replace(/^task:\s*(?=\S)/i, "").replace(/\s+/g, "-");
  return studio.current(tasksChannel(call, studio).id, call.nova.ownerId, name || undefined);
}

function activate(task: Session, call: Invocation, studio: Studio): string {
  const { id, activeTasks } = tasksChannel(call, studio);
  studio.sessions.change(id, { activeTasks: { ...activeTasks, [call.nova.ownerId]: task.title } });
  return `Your messages here now go to ${describeTask(task)}`;
}

function describeTask(session: Session): string {
  return `\`${session.task}\`: ${describeSeat(session)}, on the branch \`${branchOf(session.task ?? "")}\`.`;
}
