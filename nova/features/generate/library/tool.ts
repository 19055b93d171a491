import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import { type Member, type Owner, principalOf } from "../../../api/actor.ts";
import type { Messenger } from "../../../api/messenger.ts";
import { ownTexts } from "../../../api/own_text.ts";
import { isLivePart } from "../../../api/prompt.ts";
import { defineModelTool, type ModelTool } from "../../../api/tool.ts";
import type { MusicRights, SongAction } from "./action.ts";

export type RightsOf = (actor: Owner | Member) => MusicRights;

/** Every action on songs as one tool. */
export function songsTool(
  messenger: Messenger,
  actions: SongAction[],
  rightsOf: RightsOf,
  isInCall: () => boolean,
): ModelTool {
  return defineModelTool({
    name: "nova_songs",
    description: "The asker's saved songs, and the server's. Give names as they said them. " +
      "save takes the newest song by default. play queues a song in their call, or else posts it. " +
      "playlist plays a library. stop ends the music.",
    input: z.strictObject({
      action: z.enum(actions.map(({ name }) => name)),
      song: z.string().max(200).optional(),
      name: z.string().max(200).optional().describe("A new name, for save or rename"),
      library: z.string().max(100).optional().describe("mine, server, or someone in the call who shares"),
      on: z.boolean().optional(),
    }),
    effect: "destroys",
    level: "guest",
    isOffered: ({ actor }) => actor.kind !== "system",
    async run({ action: name, ...given }, { request, parts, exposure }) {
      const action = actions.find((one) => one.name === name);
      if (!action) throw new UserError("There is no such action.");
      const [actor, { guildId, channelId }] = [principalOf(request.actor), request.audience];
      const asker = { requestId: request.id, actor, guildId, channelId, ...rightsOf(actor) };
      // In a server or a call, other people have named some of the songs, and an error can list those too.
      if (guildId || isInCall()) exposure.addOthersText();
      const words = ownTexts(parts).join("\n");
      const spokenWords = parts.filter(isLivePart).map((part) => part.text).join("\n");
      const reply = await action.run({ ...given, asker, words, spokenWords });
      const { text, buttons, failed, asksToConfirm, isToldAnyway } = reply;
      if (asksToConfirm) {
        await messenger.post(`songs:${request.id}:${buttons?.[0]?.value}`, channelId, { text, buttons });
        return { text: `Not done yet. I have posted this with a button, which they must press: ${text}` };
      }
      if (failed) throw new UserError(text);
      return { text: isToldAnyway ? `${text} Answer NO_REPLY unless there is more.` : text };
    },
  });
}
