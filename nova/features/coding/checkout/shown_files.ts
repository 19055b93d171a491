import { basename, join, resolve } from "node:path";
import * as z from "zod/mini";
import type { ToolResult, ToolSpec } from "../../../../agents/mod.ts";
import { asDiscordError, DiscordError, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { MESSAGE_LIMITS } from "../../../../gateway/protocol/limits.ts";
import { expandHome } from "../../../../host/folders.ts";
import { pathInRoot, readRootFile } from "../../../../host/root_files.ts";
import { isWithin, realPathOf, type Root } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Audience } from "../../../api/audience.ts";
import { sha256 } from "../../../api/digest.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { Checkout } from "./checkout.ts";
import type { CodingContext, Session, Sessions } from "../sessions/sessions.ts";

const MAX_FILES_PER_TURN = 10;
const TOOL_NAME = "show_file";
/** Where Playwright's tools save screenshots unless they are told otherwise. Only images are taken from there. */
const SCREENSHOT_FOLDERS = [".playwright-mcp", ".playwright-cli"];
const IMAGE_NAME = /\.(png|jpe?g|webp|gif)$/i;

const inputSchema = z.object({ path: z.string().check(z.minLength(1)), caption: z.nullish(z.string()) });

/** A session, with all that is needed to find its files. */
export interface SessionFiles {
  context: CodingContext;
  sessions: Sessions;
  session: Session;
  checkout: Checkout;
}

export interface ShownFile {
  name: string;
  bytes: Uint8Array;
}

/** Where an agent puts a file that is only for showing. The listener may not read the machine's temporary folder. */
export function outboxOf(session: Session, sessions: Sessions): string {
  return join(realPathOf(sessions.attachmentsOf(session)), "outbox");
}

/** The tool for showing a file, and the folder that the agent may write for it. A member's session has neither. */
export function offerShowing(session: Session, sessions: Sessions): { tools: ToolSpec[]; folders: string[] } {
  if (session.memberId) return { tools: [], folders: [] };
  const outbox = outboxOf(session, sessions);
  Deno.mkdirSync(outbox, { recursive: true, mode: 0o700 });
  const tool = {
    name: TOOL_NAME,
    description: "Show your user a file or an image in Discord, such as a screenshot. They cannot open a path. The " +
      `file must be in the workspace or in ${outbox}, which is the place for one that should not be committed.`,
    inputSchema: {
      type: "object",
      properties: { path: { type: "string" }, caption: { type: "string", description: "One short line" } },
      required: ["path"],
    },
  };
  return { tools: [tool], folders: [outbox] };
}

/** Reads a file of a session by the rules for local files. An error's message completes "Cannot attach it: …". */
export async function readSessionFile(written: string, files: SessionFiles): Promise<ShownFile> {
  const { context: { host }, sessions, session, checkout: { root, cwd, workspace } } = files;
  const path = resolve(cwd, expandHome(written, host.configuration.folders.home));
  const screenshots = IMAGE_NAME.test(path) ? SCREENSHOT_FOLDERS : [];
  const folders = [...screenshots.flatMap((name) => [join(cwd, name), join(root, name)]), root];
  const roots: Root[] = [...folders, outboxOf(session, sessions)].map((real) => ({ path: real, real }));
  if (isWithin(workspace.real, root)) roots.push(workspace);
  const holder = roots.find((one) => pathInRoot(one, path) !== undefined);
  if (!holder) throw new OutsideError();
  return { name: basename(path), bytes: await readRootFile(holder, path, MESSAGE_LIMITS.fileBytes, host.redact) };
}

class OutsideError extends UserError {
  constructor() {
    super("it is outside the workspace");
  }
}

/** Returns when Discord has the file. The same ID posts nothing a second time. */
export async function postFile(
  { conversations, messenger, host }: CodingContext,
  id: string,
  { channelId, guildId }: Audience,
  { name, bytes }: ShownFile,
  caption = "",
): Promise<void> {
  if (!guildId) conversations.exposeDirect("project");
  const text = plainText(host.redact(caption), 300).trim() || plainText(name, 100);
  await messenger.post(id, channelId, { text, attachments: [{ name, base64: bytes.toBase64() }] }).catch((cause) => {
    if (asDiscordError(cause).kind !== "forbidden") throw cause;
    throw new UserError("Discord refused the file. The bot needs Attach Files in this channel.", { cause });
  });
}

/** Runs the calls of the tool for showing a file, for one turn. */
export function showFileTool(
  files: SessionFiles,
  turn: Audience & { id: string },
): (name: string, input: unknown) => Promise<ToolResult> {
  const { context, session, sessions } = files;
  /** By a hash of the file's bytes. */
  const posts = new Map<string, Promise<void>>();
  const show = async (name: string, input: unknown): Promise<string> => {
    if (name !== TOOL_NAME || session.memberId) throw new UserError("there is no such tool");
    const { data } = inputSchema.safeParse(input);
    if (!data) throw new UserError("give `path` as a string");
    const file = await readSessionFile(data.path, files);
    const hash = sha256(file.bytes).slice(0, 16);
    const earlier = posts.get(hash);
    if (earlier) return earlier.then(() => "They have been shown that already.");
    if (posts.size >= MAX_FILES_PER_TURN) throw new UserError(`a turn can show only ${MAX_FILES_PER_TURN} files`);
    const posting = postFile(context, `${turn.id} file ${hash}`, turn, file, data.caption ?? "");
    posts.set(hash, posting);
    await posting;
    return "Shown.";
  };
  const whyNot = (error: unknown): string =>
    error instanceof OutsideError
      ? `${error.message}. If you made it, save or copy it into ${outboxOf(session, sessions)}, and show that`
      : error instanceof UserError || error instanceof DiscordError
      ? withoutToolHints(error.message).replace(/\.$/, "")
      : "it could not be posted";
  return (name, input) =>
    show(name, input).then((text) => ({ text }), (error) => ({ text: `Not shown: ${whyNot(error)}.`, failed: true }));
}
