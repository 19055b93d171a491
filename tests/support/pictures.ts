import { setCommunity } from "./community.ts";
import { IMAGE_MODEL, MEDIA_KEY, startMediaService } from "./media_service.ts";
import { said, setStage, started } from "./nova.ts";

/** A script that calls the tool for pictures with this, and then says nothing. */
export const drawing = (input) => ({ toolResults }) =>
  toolResults.length > 0 ? "NO_REPLY" : [{ call: "nova_make_image", input: { altText: "A picture.", ...input } }];

/**
 * A running Nova that makes pictures at `service`, a stand-in of that `api`. With `community`, Acme is a community
 * server with those settings.
 */
export async function openPictures({ api = "openai", image, community, settings, ...options } = {}) {
  const service = await startMediaService({ api });
  const generate = api === "openai"
    ? { image: { baseUrl: service.url, apiKeyEnv: "IMAGE_KEY", model: "gpt-image-1", ...image } }
    : { baseUrl: service.url, image: { model: IMAGE_MODEL, ...image } };
  const nova = await (community ? setCommunity : setStage)({
    ...options,
    community,
    settings: { generate, ...settings },
    env: { IMAGE_KEY: MEDIA_KEY, OPENROUTER_API_KEY: MEDIA_KEY, ...options.env },
  });
  const dispose = nova[Symbol.asyncDispose];
  return started(Object.assign(nova, {
    service,
    /** Does `act`, and gives the first message of Nova's there since that passes the test. */
    async after(act, test, channel = nova.dm) {
      const before = new Set(channel.messages);
      await act();
      const isNew = (one) => !before.has(one) && one.author.bot;
      return await nova.discord.until(() => channel.messages.find((one) => isNew(one) && test(one)), `${test}`);
    },
    /** Posts in the DM as the owner, and gives the message that ends the job or offers it. */
    outcomeOf: (content, extras) => nova.after(() => nova.dm.post(nova.owner, content, extras), isOutcome),
    pictures: (channel = nova.dm) => said(channel).filter(hasPicture),
    async [Symbol.asyncDispose]() {
      await dispose().finally(() => service[Symbol.asyncDispose]());
    },
  }));
}

export const hasPicture = ({ attachments }) => attachments.length > 0;
export const isProgress = ({ buttons }) => buttons.includes("Stop");
export const isOutcome = ({ content, ephemeral }) => !ephemeral && !content.startsWith("-# ");
