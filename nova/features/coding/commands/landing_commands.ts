import type { CommandCall, Reply } from "../../../api/command.ts";
import type { Button } from "../../../api/messenger.ts";
import { plainText } from "../../../api/plain_text.ts";
import { countOf, joinLines } from "../../../api/wording.ts";
import { yesOrNo } from "../../../api/yes_or_no.ts";
import { type Checkout, openCheckout } from "../checkout/checkout.ts";
import { landingButton, type LandingRequest, type LandingVerb } from "../landing/request.ts";
import { type CodeCommand, sessionOf, unquote } from "../running/code_command.ts";
import { decodePath, GitLockedError } from "../checkout/git.ts";
import { type BranchState, fileLines, Obstacle } from "../landing/branch.ts";
import { unlockButton } from "../landing/merge.ts";
import { planMerge } from "../landing/merge_plan.ts";
import { planPush, push } from "../landing/push.ts";
import { asCode, shortLists } from "../landing/text.ts";
import type { CodingService } from "../running/service.ts";
import type { Session } from "../sessions/sessions.ts";

const MESSAGE_OPTION = { name: "message", description: "For the commit of what is uncommitted" };
const CHANGED = "That has changed since I showed it, so I have done nothing yet.";

/** One use of a command, with its session idle and held. */
interface Use {
  coding: CodingService;
  session: Session;
  checkout: Checkout;
  request: LandingRequest;
}

/** `code undo`, `code merge` and `code push`. They are the owner's alone, as are their buttons. */
export function landingCommands(coding: CodingService): CodeCommand[] {
  const { landing } = coding;
  return [
    {
      name: "code undo",
      description: "Put the files back as before the last turn; again to redo",
      usage: "code undo [earlier]",
      argument: { name: "earlier", looksLike: /^earlier$/i },
      options: [{ name: "earlier", description: "Go one more turn back", type: "Boolean" }],
      hasLastingButtons: true,
      run(call) {
        const isEarlier = /^earlier$/i.test(call.value) || `${call.fields.earlier}` === "true";
        return landing.inOrder(() =>
          withSession(
            "undo",
            call,
            coding,
            ({ session, checkout, request }) => landing.checkpoints.undo(session, checkout, request, isEarlier),
          )
        );
      },
    },
    {
      name: "code merge",
      description: "Show the session's work, and merge it when you approve",
      usage: "code merge [into:<branch>] [message:<text>]",
      argument: { name: "options", looksLike: /^(into[: ] *\S+ *)?(message:[^]+)?$/i, isFreeText: true },
      options: [{ name: "into", description: "By default, the branch that it started from" }, MESSAGE_OPTION],
      hasLastingButtons: true,
      run: (call) =>
        landing.inOrder(async () => {
          const request = readRequest(call);
          if (request.step === "unlock") await landing.merges.unlock(request);
          // A merge that was cut off is finished even if its session has been closed since.
          const resumed = request.step !== "cancel" &&
            landing.merges.resume(request.sessionId ?? sessionOf(call, coding).id);
          return resumed || withSession("merge", call, coding, merge);
        }),
    },
    {
      name: "code push",
      description: "Push the session's branch when you approve, for a pull request",
      usage: "code push [branch:<name>] [message:<text>]",
      argument: { name: "options", looksLike: /^(branch: *\S+ *)?(message:[^]+)?$/i, isFreeText: true },
      options: [{ name: "branch", description: "By default, the session's" }, MESSAGE_OPTION],
      hasLastingButtons: true,
      run: (call) => withSession("push", call, coding, pushBranch),
    },
  ];
}

function readRequest({ value, fields }: CommandCall): LandingRequest {
  if (value.startsWith("{")) return JSON.parse(value);
  const [, branch, message] = /^(?:(?:into|branch)[: ] *(\S+) *)?(?:message:([^]+))?/i.exec(value) ?? [];
  const given = (text: unknown): string | undefined => unquote(`${text ?? ""}`.trim()) || undefined;
  return { branch: given(fields.into ?? fields.branch ?? branch), message: given(fields.message ?? message) };
}

async function withSession(
  verb: LandingVerb,
  call: CommandCall,
  coding: CodingService,
  work: (use: Use) => Promise<Reply>,
): Promise<Reply> {
  const { context, sessions } = coding;
  const asked = readRequest(call);
  if (asked.step === "cancel") return { text: "Cancelled.", replacesPressed: true };
  const found = sessionOf({ ...call, value: asked.sessionId ? `session:${asked.sessionId}` : call.value }, coding);
  const session = { ...found, channelId: call.channelId ?? found.channelId };
  coding.assertIdle(session);
  if (asked.step === "resolve" && asked.job) {
    coding.turns.ask(session, asked.job);
    const again = { ...asked, step: undefined, job: undefined };
    return {
      text: "I have asked the agent. Try again when it has answered.",
      buttons: [landingButton("Try again", verb, again)],
    };
  }
  using _ = context.turns.hold(session.channelId);
  if (!call.guildId) context.conversations.exposeDirect("project");
  const checkout = await openCheckout({ ...session, folder: "" }, sessions);
  const reply = await work({ coding, session, checkout, request: { ...asked, sessionId: session.id } });
  const file = reply.file && { ...reply.file, text: context.host.redact(reply.file.text) };
  const text = context.host.redact(reply.text);
  // What was approved stays to be read, without its buttons.
  const approved = asked.step === "approve" && reply.isToldAnyway && call.about?.content;
  return approved ? { text: approved, replacesPressed: true } : { ...reply, text, file };
}

async function merge(use: Use): Promise<Reply> {
  const { coding: { sessions, landing }, session, checkout, request } = use;
  if (!checkout.worktree) {
    return {
      text: "This session works in your own checkout, so there is nothing to merge. `code start worktree:yes` gives " +
        "a session a branch of its own.",
      failed: true,
      buttons: [landingButton("Push its commits", "push", { sessionId: session.id })],
    };
  }
  const plan = await planMerge(session, checkout, sessions, request).catch((error) => offerHelp(error, "merge", use));
  if ("text" in plan) return plan;
  if (request.step === "approve" && request.shown === plan.shown) return landing.merges.start(session, plan);
  const { source, base, commits, changes, isFastForward, shown } = plan;
  const { text, file } = shortLists({
    [countOf(commits.length, "commit")]: commits,
    [countOf(changes.length, "file")]: fileLines(changes),
  });
  return askApproval("merge", "Merge", { ...request, shown }, {
    file,
    text: joinLines(
      `Merge ${asCode(source.branch)} into ${asCode(base)}?`,
      text,
      lastCommitLine(source),
      !isFastForward && `${asCode(base)} has moved on, so this makes a merge commit.`,
      (source.lastCommit || !isFastForward) && identityLine(source),
    ),
  });
}

async function pushBranch(use: Use): Promise<Reply> {
  const { coding: { sessions, context }, session, checkout, request } = use;
  const plan = await planPush(session, checkout, sessions, request).catch((error) => offerHelp(error, "push", use));
  if ("text" in plan) return plan;
  const { source, branch, address, commits, files, shown } = plan;
  if (request.step === "approve" && request.shown === shown) {
    return push(plan, checkout, sessions).then((text) => {
      if (source?.lastCommit) {
        sessions.addNote(session.id, `The owner committed the work so far, and pushed ${branch}.`);
      }
      context.messenger.notifications.add(crypto.randomUUID(), { channelId: session.channelId, text });
      return { text, isToldAnyway: true };
    }, (error) => offerHelp(error, "push", use));
  }
  const staysOut = source && !source.lastCommit ? (await source.git.status()).length : 0;
  const { text, file } = shortLists({
    [countOf(commits.length, "commit")]: commits,
    [countOf(files.length, "file")]: files.map(decodePath),
  });
  const withoutRest = landingButton("Only the commits", "push", { ...request, step: undefined, isCommitsOnly: true });
  return askApproval("push", source?.lastCommit ? "Commit and push" : "Push", { ...request, shown }, {
    file,
    buttons: source?.lastCommit && commits.length > 0 ? [withoutRest] : [],
    text: joinLines(
      `Push ${asCode(branch)} to ${asCode(address.shown)}?`,
      text || "It had all of these commits when it was last fetched.",
      source && lastCommitLine(source),
      source?.lastCommit && identityLine(source),
      staysOut > 0 && `Not included: ${countOf(staysOut, "uncommitted change")}.`,
    ),
  });
}

function askApproval(verb: "merge" | "push", label: string, request: LandingRequest, reply: Reply): Reply {
  const approve = landingButton(label, verb, { ...request, step: "approve" });
  const cancel = landingButton("Cancel", verb, { step: "cancel" });
  return {
    ...reply,
    text: joinLines(request.step === "approve" && CHANGED, reply.text),
    buttons: [approve, ...reply.buttons ?? [], cancel],
    readAnswer(text) {
      const answer = new RegExp(`^${verb}( it)?[.!]*$`, "i").test(text) ? "yes" : yesOrNo(text);
      return answer && (answer === "yes" ? approve : cancel).value;
    },
  };
}

/** Turns an obstacle into a refusal with the buttons that get past it. The agent's job is stored in its button. */
function offerHelp(error: unknown, verb: "merge" | "push", { session, checkout, request }: Use): Reply {
  const plain = { ...request, step: undefined, shown: undefined, locks: undefined };
  const again = landingButton("Try again", verb, plain);
  const refuse = (text: string, ...buttons: Button[]): Reply => ({ text, failed: true, buttons: [...buttons, again] });
  if (error instanceof GitLockedError && verb === "merge") {
    return refuse(error.message, unlockButton(plain, [error.path]));
  }
  if (!(error instanceof Obstacle)) throw error;
  const text = `${error.message} Nothing is ${verb === "merge" ? "changed" : "pushed"}.`;
  // A member can talk to their session's agent, which must not be sent into the owner's checkout.
  if (session.memberId && (error.isOutside || !checkout.worktree)) return refuse(text);
  return refuse(text, landingButton("Have the agent resolve it", verb, { ...plain, step: "resolve", job: error.job }));
}

function lastCommitLine({ uncommitted, message }: BranchState): string | false {
  return uncommitted.length > 0 &&
    `First I commit ${countOf(uncommitted.length, "uncommitted file")}, as “${plainText(message, 100)}”.`;
}

function identityLine({ hasIdentity }: BranchState): string | false {
  return !hasIdentity && "-# Git has no `user.name` and `user.email` here, so the author is Nova.";
}
