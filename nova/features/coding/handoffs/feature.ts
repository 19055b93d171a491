import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import { validate } from "../../../../host/validate.ts";
import { toldToModel } from "../../../core/approvals/approvals.ts";
import { declineByTool, forTool } from "../../../core/approvals/commands.ts";
import { assertDirect, type Command, EVERY_WAY, type Invocation, type Reply } from "../../../api/command.ts";
import { inCode } from "../../../api/nearest.ts";
import { findById, readOperation, shortId } from "../../../api/operation.ts";
import { type Action, defineAction, type Venue } from "../../../core/chat/conversation_tools.ts";
import { plain } from "../../../core/chat/step_words.ts";
import type { Feature } from "../../../api/feature.ts";
import type { Parts } from "../../../core/runtime/parts.ts";
import { type Catalog, type Handoff, Handoffs, handoffSchema, lineOf, requestSchema, type Task } from "./handoffs.ts";
import type { Studio } from "../studio.ts";

/** While a T3 Code task is running and T3 Code cannot be reached. */
const RECONNECT_EVERY_MS = 30_000;
const OPERATIONS = ["list", "catalog", "start", "add", "status", "stop", "steer"] as const;
const TYPED = /^((start|add|steer)?\s*[{`][^]*|list|catalog|start|(status|stop)( \S+)?|steer [\da-f-]{4,} [^]+)$/i;
const TASKS_SHOWN = 15;

const steerSchema = z.object({ request: requestSchema });
const isOffered = ({ isDirect }: Venue): boolean => isDirect;

/** Without a studio, coding is off, and only the commands are left, to say so. */
export function handoffsFeature(parts: Parts, studio: Studio | undefined): Feature {
  const handoffs = studio && parts.nova.plan.configuration.settings.handoffs ? new Handoffs(studio) : undefined;
  const whenOn = (run: (call: Invocation, handoffs: Handoffs) => Promise<Reply> | Reply): Command["run"] => (call) => {
    if (!handoffs) {
      throw new UserError(
        `Handoffs are off: ${studio ? "`handoffs` is false" : "`coding.workspaces` is not set"} in nova.json.`,
      );
    }
    assertDirect(call);
    return run(call, handoffs);
  };
  const commands: Command[] = [
    ...["handoff", "tasks"].map((name): Command => ({
      name,
      description: "Start, list, steer or stop coding tasks",
      ways: EVERY_WAY,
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
      ways: ["tool"],
      run: whenOn((call, all) => {
        const task = findById(all.all(), `${call.fields.taskId ?? ""}`, "tasks");
        const asked = findById(waitingFor(task, call), `${call.fields.requestId ?? ""}`, "approvals");
        return declineByTool(call, asked.id, call.fields.decision);
      }),
    },
  ];
  if (!handoffs) return { commands };
  return {
    commands,
    actions: actionsFor(handoffs, parts),
    deeds: {
      handoff: async (handoff: Handoff) => `Started ${lineOf(await handoffs.start(handoff))}.`,
      steer: ({ id, request }: { id: string; request: string }) => handoffs.steer(id, request).then(() => "Passed on."),
    },
    start: () => parts.nova.clock.every(RECONNECT_EVERY_MS, () => handoffs.t3?.wake()),
    wake: () => handoffs.t3?.wake(),
  };
}

async function operate(call: Invocation, handoffs: Handoffs): Promise<Reply> {
  const [, typedId, typedRequest] = /^steer\s+([\da-f-]+)\s+([^]+)$/i.exec(call.value) ?? [];
  const { operation: asked, id, configuration } = readOperation(
    typedId ? { ...call, value: `steer ${typedId}` } : call,
    [...OPERATIONS],
  );
  const operation = asked ?? (call.fields.request ? "steer" : configuration ? "start" : "list");
  const dataOf = (task: Task): Record<string, unknown> => ({
    ...task,
    approvals: waitingFor(task, call).map(({ id, summary }) => ({ requestId: id, summary })),
  });
  /** An MCP client's model reads Discord, so what it wants an agent to do needs the owner's approval. */
  const propose = async (kind: string, payload: object, summary: string): Promise<Reply> => ({
    text: "The owner has been asked to approve that.",
    data: { approval: forTool(await call.approvals.propose({ kind, payload, summary, requestId: "" })) },
  });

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
    if (call.byTool) return propose("steer", { id: task.id, request }, `Tell this to the coding task ${lineOf(task)}.`);
    await handoffs.steer(task.id, request);
  }
  const lead = { stop: "Stopping ", steer: "Passed on to ", list: "", status: "" }[operation];
  return { text: `${lead}${lineOf(task)}.`, data: dataOf(task) };
}

function waitingFor({ id }: Task, { approvals }: Parts): ReturnType<Parts["approvals"]["pending"]> {
  return approvals.pending().filter(({ question }) => question?.askerId === id);
}

function describeCatalog({ projects, models, warnings }: Catalog): string {
  const where = ({ runner }: Pick<Task, "runner">): string => runner === "t3" ? " in T3 Code" : "";
  return [
    ...projects.map((project) => `- ${inCode([project.id])} ${plain(project.title)}${where(project)}`),
    ...models.map((one) => `${inCode([one.harness])}${where(one)}: ${inCode(one.models)}`),
    ...warnings,
  ].join("\n") || "There is no workspace and no agent.";
}

function actionsFor(handoffs: Handoffs, { approvals }: Parts): Action[] {
  const lookUp = (name: string, description: string, step: string, read: () => Promise<object> | object): Action =>
    defineAction({
      name,
      description,
      input: z.strictObject({}),
      limit: Infinity,
      isOffered,
      step: () => step,
      run: async () => ({ text: JSON.stringify(await read()) }),
    });
  return [
    lookUp(
      "nova_handoff_catalog",
      "List the projects and models that coding work can use.",
      "Looked up your workspaces",
      () => handoffs.catalog(),
    ),
    lookUp(
      "nova_list_tasks",
      "List the owner's coding tasks.",
      "Looked up your tasks",
      () => ({ tasks: handoffs.all().slice(-TASKS_SHOWN) }),
    ),
    defineAction({
      name: "nova_prepare_handoff",
      description: "Propose a coding task, when the owner asks for one. The agent that does it sees only request.",
      input: handoffSchema,
      limit: 3,
      isOffered,
      async run(payload, { request }) {
        const summary = await handoffs.check(payload);
        return toldToModel(await approvals.propose({ kind: "handoff", payload, summary, requestId: request.id }));
      },
    }),
  ];
}
