import { Routes } from "discord-api-types/v10";
import * as z from "zod";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { principalOf } from "../../api/actor.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import { plainText } from "../../api/plain_text.ts";
import { defineModelTool, type ModelTool } from "../../api/tool.ts";
import type { CommunityContext } from "./context.ts";
import { MAX_STEPS_LENGTH, MAX_TITLE_LENGTH, readable } from "./knowledge.ts";
import { proposeProcedure } from "./knowledge_commands.ts";
import { searchProcedures } from "./knowledge_search.ts";

const MAX_SHOWN = 5;

/** The tools with which Nova's model searches a server's knowledge base, and proposes additions to it. */
export function knowledgeTools(context: CommunityContext): ModelTool[] {
  const isOffered = ({ guildId }: ConversationInfo): boolean => context.servers.settingsOf(guildId) !== undefined;
  return [
    defineModelTool({
      name: "nova_search_knowledge",
      description: "Search this server's approved procedures. Do so before you explain how something is done here.",
      input: z.strictObject({ query: z.string().max(500) }),
      effect: "reads",
      maxCallsPerTurn: 5,
      level: "member",
      isOffered,
      step: ({ query }) => `Looked for '${plainText(query)}' in the knowledge base`,
      async run({ query }, { request: { audience: { guildId = "" } }, reader, exposure }) {
        const canRead = (id: string): Promise<boolean> =>
          reader.applyGuard(Routes.channelMessages(id), []).then(() => true, (error) => ignoreFailure(error) ?? false);
        const matches = await searchProcedures(context, guildId, query);
        const found = (await readable(matches, canRead)).slice(0, MAX_SHOWN);
        exposure.learnLinks(found);
        return {
          text: JSON.stringify({ procedures: found.map(({ id, title, steps }) => ({ number: id, title, steps })) }),
        };
      },
    }),
    defineModelTool({
      name: "nova_propose_knowledge",
      description: "Propose a procedure that others here will need too. It is used only once a moderator approves it.",
      input: z.strictObject({
        title: z.string().trim().max(MAX_TITLE_LENGTH),
        steps: z.string().trim().max(MAX_STEPS_LENGTH),
      }),
      effect: "adds",
      maxCallsPerTurn: 1,
      level: "member",
      isOffered,
      run(input, { request: { audience: { guildId = "", channelId }, actor } }) {
        return { text: proposeProcedure(context, guildId, { ...input, channelId, proposerId: principalOf(actor).id }) };
      },
    }),
  ];
}
