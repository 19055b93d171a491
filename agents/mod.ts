// The public interface of this folder. Code outside it imports only this file.
export { Agents, modelLabel } from "./agents.ts";
export * from "./api/agent.ts";
export * from "./api/user_requests.ts";
export { ClaudeAgent } from "./claude/agent.ts";
export { ClaudeCoder, claudeSessions } from "./claude/coding.ts";
export { CodexCoder, codexSessions } from "./codex/coding.ts";
export { CodexAgent } from "./codex/agent.ts";
export { escapeSkillMentions } from "./codex/lockdown.ts";
export { PROGRAM_NAMES } from "./driver/program.ts";
export { lenientObject, parseResponse } from "./driver/lenient_json.ts";
export { withoutReasoning } from "./openai/thinking.ts";
