// The public interface of this folder. Code outside it imports only this file.
export { Agents, modelLabel } from "./agents.ts";
export * from "./api/agent.ts";
export * from "./api/coder.ts";
export { ClaudeAgent } from "./claude/claude.ts";
export { ClaudeCoder, claudeSessions } from "./claude/coder.ts";
export { CodexCoder, codexSessions } from "./codex/coder.ts";
export { CodexAgent } from "./codex/codex.ts";
export { escapeSkillMentions } from "./codex/lockdown.ts";
export { PROGRAM_NAMES } from "./driver/program.ts";
export { lenientObject, parseResponse } from "./driver/shapes.ts";
export { withoutReasoning } from "./openai/thinking.ts";
