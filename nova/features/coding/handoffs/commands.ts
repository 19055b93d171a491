import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import { validate } from "../../../../host/validate.ts";
import {
  type ApprovalHandler,
  assertDeclines,
  declineProposal,
  type Proposal,
  proposalView,
} from "../../../api/approvals.ts";
import { assertDirect, type Command, type CommandCall, type Reply, USUAL_SURFACES } from "../../../api/command.ts";
import { findById, readOperation, shortId } from "../../../api/operation.ts";
import { plainText } from "../../../api/plain_text.ts";
import { asCodeList } from "../../../api/wording.ts";
import {
  type Catalog,
  type Handoff,
  type Handoffs,
  handoffSchema,
  type HandoffTask,
  lineOf,
  requestSchema,
  TASKS_SHOWN,
} from "./handoffs.ts";

const OPERATIONS = ["list", "catalog", "start", "add", "status", "stop", "steer"] as const;
const TYPED = /^((start|add|steer)?\s*[{`][^]*|list|catalog|start|(status|stop)( \S+)?|steer [\da-f-]{4,} [^]+)$/i;

const steerSchema = z.object({ request: requestSchema });

/** The commands that start, list, steer and stop handoffs. While handoffs are off, they only say so. */
export function handoffCommands(handoffs: Handoffs | undefined): Command[] {
  const whenOn = (run: (call: CommandCall, handoffs: Handoffs) => Promise<Reply> | Reply): Command["run"] => (call) => {
    if (!handoffs) {
      throw new UserError("Handoffs are off: `handoffs` is false in nova.json. Remove that, and type `nova reload`.");
    }
    assertDirect(call);
    return run(call, handoffs);
  };
  return [
    ...["handoff", "tasks"].map((name): Command => ({
      name,
      description: "Start, list, steer or stop coding tasks",
      surfaces: USUAL_SURFACES,
      usage: `nova ${name} [catalog|start <json>|status <id>|stop <id>|steer <id> <request>]`,
      argument: { name: "operation", looksLike: TYPED, isFreeText: true },
      options: [
        { name: "operation", description: "By default, list", choices: [...OPERATIONS] },
        {
          name: "id",
          description: "The task",
          suggest: () =>
            handoffs?.all().reverse().map((one) => ({ name: `${shortId(one)} ${one.title}`, value: one.id })) ?? [],
        },
        { name: "request", description: "For steer: what to do instead, or next" },
        { name: "configuration", description: "For start: JSON with projectId, harness, model, title and request" },
      ],
      run: whenOn(operate),
    })),
    {
      name: "task-approval",
      description: "Decline what a task asks, with taskId, requestId and decision",
      surfaces: ["tool"],
      run: whenOn((call, all) => {
        const task = findById(all.all(), `${call.fields.taskId ?? ""}`, "tasks");
        const asked = findById(waitingFor(task, call), `${call.fields.requestId ?? ""}`, "approvals");
        assertDeclines(call.fields.decision);
        return declineProposal(call, asked);
      }),
    },
  ];
}

export function handoffApprovalHandlers(handoffs: Handoffs): Record<string, ApprovalHandler> {
  return {
    handoff: async (handoff: Handoff) => `Started ${lineOf(await handoffs.start(handoff))}.`,
    steer: ({ id, request }: { id: string; request: string }) => handoffs.steer(id, request).then(() => "Passed on."),
  };
}

async function operate(call: CommandCall, handoffs: Handoffs): Promise<Reply> {
  const [, typedId, typedRequest] = /^steer\s+([\da-f-]+)\s+([^]+)$/i.exec(call.value) ?? [];
  const { operation: asked, id, configuration } = readOperation(
    typedId ? { ...call, value: `steer ${typedId}` } : call,
    [...OPERATIONS],
  );
  const operation = asked ?? (call.fields.request ? "steer" : configuration ? "start" : "list");
  const dataOf = (task: HandoffTask): Record<string, unknown> => ({
    ...task,
    approvals: waitingFor(task, call).map(({ id, summary }) => ({ requestId: id, summary })),
  });
  /** An MCP client's model reads Discord, so what it wants an agent to do needs the owner's approval. */
  const propose = async (kind: string, payload: { request: string }, summary: string): Promise<Reply> => {
    const draft = { kind, payload, summary, quotes: [payload.request], requestId: "" };
    return {
      text: "The owner has been asked to approve that.",
      data: { approval: proposalView(await call.context.approvals.propose(draft)) },
    };
  };

  if (operation === "catalog") {
    const catalog = await handoffs.catalog();
    return { text: describeCatalog(catalog), data: { ...catalog } };
  }
  if (operation === "start" || operation === "add") {
    const handoff = validate(handoffSchema, configuration ?? {}, "That task is not right");
    const summary = await handoffs.check(handoff);
    if (call.byTool) return propose("handoff", handoff, summary);
    const task = await handoffs.start(handoff);
    return { text: `Started ${lineOf(task)}.`, data: dataOf(task) };
  }
  if (!id && (operation === "list" || operation === "status")) {
    const all = handoffs.all();
    const text = all.slice(-TASKS_SHOWN).map((task) => `- ${lineOf(task)}`).join("\n") || "There are no tasks.";
    return { text, data: { tasks: all.map(dataOf) } };
  }
  const task = findById(handoffs.all(), id, "tasks");
  if (operation === "stop") await handoffs.stop(task);
  if (operation === "steer") {
    const { request } = validate(
      steerSchema,
      configuration ?? { request: call.fields.request ?? typedRequest },
      "That is not right",
    );
    const correction = { id: task.id, request };
    if (call.byTool) return propose("steer", correction, `Tell this to the coding task ${lineOf(task)}.`);
    await handoffs.steer(task.id, request);
  }
  const lead = { stop: "Stopping ", steer: "Passed on to ", list: "", status: "" }[operation];
  return { text: `${lead}${lineOf(task)}.`, data: dataOf(task) };
}

function waitingFor({ id }: HandoffTask, { context }: CommandCall): Proposal[] {
  return context.approvals.pending().filter(({ question }) => question?.askerId === id);
}

function describeCatalog({ projects, models, warnings }: Catalog): string {
  const where = ({ runner }: Pick<HandoffTask, "runner">): string => runner === "t3" ? " in T3 Code" : "";
  return [
    ...projects.map((project) => `- ${asCodeList([project.id])} ${plainText(project.title)}${where(project)}`),
    ...models.map((one) => `${asCodeList([one.harness])}${where(one)}: ${asCodeList(one.models)}`),
    ...warnings,
  ].join("\n") || "There is no workspace and no agent.";
}
