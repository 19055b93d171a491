import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { AppResult, AppTool, ToolResult } from "../../../agents/mod.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { messageOf, UserError } from "../../../host/user_error.ts";
import { shorten } from "../../../mcp/results/size.ts";
import { fitForModel, type Picture } from "../../../media/image.ts";
import { toldToModel, Uncertain } from "../../core/approvals/approvals.ts";
import { type Action, defineAction, post, type Venue } from "../../core/chat/conversation_tools.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import type { Nova } from "../../core/environment.ts";
import { accessTo, assertAccess, dataOf, openApps, readFromApp, textOf } from "./gate.ts";

const ACTION_MS = 120_000;
const IMAGES_KEPT = 8;
/** Up to this many tools are listed with their schemas. */
const MAX_DETAILED = 12;

const callSchema = z.strictObject({
  tool: z.string().trim().min(1).max(200),
  arguments: z.looseObject({}).default({}),
});
type AppCall = z.output<typeof callSchema>;

/** The owner's ChatGPT apps, in their DM. */
export function appsFeature({ nova, approvals }: Parts): Feature {
  const { apps, appActions } = nova.plan.configuration.settings;
  if (!apps) return {};
  const isOffered = ({ isDirect, agent }: Venue): boolean => isDirect && nova.agents.get(agent).apps !== undefined;
  const images = new Map<string, Picture>();

  const actions: Action[] = [
    defineAction({
      name: "apps_list_tools",
      description: "List the tools of the owner's connected apps (mail, drive, GitHub…). A query adds their schemas.",
      input: z.strictObject({ query: z.string().max(200).default("") }),
      limit: Infinity,
      isOffered,
      step: () => "Looked up your apps",
      run: async ({ query }, { bot }) => listTools(await openApps(nova).list(bot.signal), query, appActions),
    }),
    defineAction({
      name: "apps_call_tool",
      description:
        "Call a connected app's read-only tool. Afterwards this answer cannot open links or post in servers.",
      input: callSchema,
      limit: Infinity,
      isOffered,
      step: ({ tool }) => `Asked ${plain(tool)}`,
      async run(call, { job, bot }) {
        job.isSealed = true;
        nova.sources.add("app");
        return showResult(await readFromApp(nova, call.tool, call.arguments, bot.signal), images, nova, bot.signal);
      },
    }),
    defineAction({
      name: "apps_post_image",
      description: "Post here an image that an app returned.",
      input: z.strictObject({ imageId: z.string().max(40) }),
      limit: 4,
      isOffered,
      async run({ imageId }, stage) {
        const image = images.get(imageId);
        if (!image) throw new UserError("I no longer have that image. Call the app again.");
        const name = `image.${image.mimeType.replace("image/", "")}`;
        await post(compose({ files: [{ name, data: Uint8Array.fromBase64(image.data) }] }), stage);
      },
    }),
  ];
  if (!appActions) return { actions };

  const prepare = defineAction({
    name: "apps_prepare_action",
    description: "Propose a call of a connected app's tool that is not read-only, when the owner asks for it.",
    input: callSchema,
    limit: 5,
    isOffered,
    async run(call, { request, bot }) {
      await assertAccess(nova, call.tool, "approval", bot.signal);
      const summary = `Run ${plain(call.tool, 200)} in your connected app.`;
      return toldToModel(await approvals.propose({ kind: "app", payload: call, summary, requestId: request.id }));
    },
  });
  return { actions: [...actions, prepare], deeds: { app: (call: AppCall) => act(call, nova) } };
}

function listTools(all: AppTool[], query: string, mayAct: boolean): ToolResult {
  const usable = all.filter((tool) => accessTo(tool) === "read" || (mayAct && accessTo(tool) === "approval"));
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = usable.filter(({ name, description }) =>
    words.every((word) => `${name} ${description}`.toLowerCase().includes(word))
  );
  const listed = matching.length > 0 ? matching : usable;
  const isDetailed = listed.length <= MAX_DETAILED;
  const tools = listed.map((tool) => ({
    name: tool.name,
    readOnly: accessTo(tool) === "read",
    ...isDetailed && { description: shorten(tool.description ?? "", 1000), inputSchema: tool.inputSchema },
  }));
  return { text: JSON.stringify({ tools, nextStep: isDetailed ? undefined : "Query a name for its schema." }) };
}

async function showResult(
  result: AppResult,
  images: Map<string, Picture>,
  { askHelper, plan }: Nova,
  signal: AbortSignal,
): Promise<ToolResult> {
  if (result.isError) throw new UserError(`The app said: ${shorten(textOf(result), 1000)}`);
  const given = (result.content ?? []).filter(({ type }) => type === "image");
  const pictures = (await Promise.all(
    given.slice(0, plan.configuration.images.maxCount).map(({ data = "" }) =>
      Promise.try(() => fitForModel(Uint8Array.fromBase64(data), askHelper, signal)).catch(() => [])
    ),
  )).flat();
  const imageIds = pictures.map((picture) => {
    const id = crypto.randomUUID().slice(0, 8);
    images.set(id, picture);
    return id;
  });
  for (const id of [...images.keys()].slice(0, -IMAGES_KEPT)) images.delete(id);
  const data = dataOf(result);
  const isSaidTwice = isDeepStrictEqual(data, dataOf({ content: result.content }));
  const text = JSON.stringify({
    data,
    text: isSaidTwice ? undefined : textOf(result) || undefined,
    imageIds: imageIds.length > 0 ? imageIds : undefined,
    imagesLeftOut: given.length - pictures.length || undefined,
    untrustedContent: true,
  });
  return { text, pictures };
}

async function act(call: AppCall, nova: Nova): Promise<string> {
  const signal = AbortSignal.any([nova.bot.signal, AbortSignal.timeout(ACTION_MS)]);
  await assertAccess(nova, call.tool, "approval", signal);
  nova.sources.add("app");
  const result = await openApps(nova).call(call.tool, call.arguments, signal).catch((cause) => {
    throw new Uncertain(signal.aborted ? "The app did not answer in time." : messageOf(cause), { cause });
  });
  const said = plain(textOf(result) || JSON.stringify(result.structuredContent ?? ""), 1000);
  if (result.isError) throw new UserError(`The app said: ${said}`);
  return `Done: ${plain(call.tool, 200)}.\n> ${said}`;
}
