// The public interface of this folder. Code outside it imports only this file.
export { Agents, createAgent, modelLabel } from "./agents.ts";
export * from "./api/agent.ts";
export * from "./api/apps.ts";
export * from "./api/errors.ts";
export * from "./api/session.ts";
export * from "./api/turn.ts";
export * from "./api/user_requests.ts";
export { costOf, serviceName } from "./describe.ts";
export { escapeSkillMentions } from "./codex/lockdown.ts";
export { CONTEXT_FULL } from "./driver/error_messages.ts";
export { PROGRAM_NAMES } from "./driver/program.ts";
export { lenientObject, parseLenient, parseResponse } from "./driver/lenient_json.ts";
export { loadService } from "./openai/agent.ts";
export { isOllama } from "./openai/context_size.ts";
export { ServiceError } from "./openai/errors.ts";
export type { Service } from "./openai/service.ts";
export { withoutReasoning } from "./openai/thinking.ts";
export { estimateTokens } from "./openai/tokens.ts";
