import type { CodingOptions } from "../api/session.ts";
import { type AgentQuestion, asJson, type PermissionRequest, type UserRequests } from "../api/user_requests.ts";

type ToolInput = Record<string, unknown>;

interface ToolUseRequest {
  tool_name: string;
  input: ToolInput & { questions?: (AgentQuestion & { multiSelect?: boolean })[] };
  decision_reason?: string;
  decision_reason_type?: string;
  suppress_always_allow_rule?: boolean;
}

/** Answers a `can_use_tool` request, which Claude Code sends both for permission and for its questions to the user. */
export async function answerPermission(
  request: ToolUseRequest,
  user: UserRequests,
  { network, sandbox, approvalPolicy }: CodingOptions["workspace"],
  signal: AbortSignal,
): Promise<object> {
  const { tool_name: tool, input } = request;
  const refusal = { behavior: "deny", message: "The owner declined, or did not answer. Do not try another way round." };
  if (tool !== "AskUserQuestion") {
    // Full access is granted here, because Claude Code's own bypassPermissions mode refuses to run as root.
    const needsNoApproval = sandbox === "danger-full-access" && approvalPolicy !== "untrusted";
    const isAllowed = needsNoApproval || (network && tool === "SandboxNetworkAccess") ||
      await user.requestPermission(describeRequest(request), signal) !== "no";
    return isAllowed ? { behavior: "allow", updatedInput: input } : refusal;
  }
  const answers = new Map<string, string>();
  for (const { question, options, multiSelect } of input.questions ?? []) {
    const answer = await user.ask({ question, options, takesSeveral: multiSelect }, signal);
    if (answer === undefined) return refusal;
    answers.set(question, answer);
  }
  return { behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(answers) } };
}

/** The file that a call of one of Claude Code's tools would change, if the tool edits files. */
export function editedPath(tool: string, { file_path, notebook_path }: ToolInput): string | undefined {
  return ["Edit", "Write", "NotebookEdit"].includes(tool) ? `${file_path ?? notebook_path}` : undefined;
}

function describeRequest({ tool_name: tool, input, decision_reason, ...request }: ToolUseRequest): PermissionRequest {
  const isOnceOnly = request.suppress_always_allow_rule || request.decision_reason_type === "safetyCheck";
  const path = editedPath(tool, input);
  const common = { reason: decision_reason, isOnceOnly, paths: path ? [path] : undefined };
  const diffLines = (sign: string, text: unknown): string => `${text}`.replace(/\n$/, "").replace(/^/gm, sign);
  const diff = (...lines: string[]): PermissionRequest => ({
    ...common,
    action: "change files",
    exactly: { language: "diff", text: lines.join("\n") },
  });
  if (tool === "Write") return diff(`*** write ${path}`, diffLines("+", input.content));
  if (tool === "Edit") {
    const heading = `*** update ${path}${input.replace_all ? ", at every match" : ""}`;
    return diff(heading, diffLines("-", input.old_string), diffLines("+", input.new_string));
  }
  if (tool !== "Bash") return { ...common, action: "use this tool", exactly: asJson({ tool, input }) };
  const action = `run this command${input.dangerouslyDisableSandbox ? " outside its sandbox" : ""}`;
  return { ...common, action, exactly: { language: "sh", text: `${input.command}` } };
}
