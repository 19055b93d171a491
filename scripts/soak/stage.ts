import { withCodex } from "../../tests/support/codex.ts";
import { setCommunity } from "../../tests/support/community.ts";
import { freePort } from "../../tests/support/dashboard.ts";
import { startHttpServer, stdioServer } from "../../tests/support/mcp_server/mod.ts";
import { IMAGE_MODEL, MEDIA_KEY, startMediaService } from "../../tests/support/media_service.ts";
import { trustingEnv } from "../../tests/support/voice_people.ts";
import { acpAgent } from "./features/acp.ts";
import { PRICE } from "./features/billing.ts";
import { TOOLS } from "./features/mcp_servers.ts";

/**
 * Nova with every feature on, and the stand-ins for its services, all of which `cleanup` takes. IDs follow from the
 * order in which things are made here, so they are the same in each run on one data folder.
 */
export async function setSoakStage(cleanup, { clock, isCodex, channelCount }) {
  const tasksPath = Deno.makeTempFileSync({ prefix: "nova-tasks-" });
  cleanup.defer(() => Deno.removeSync(tasksPath));
  const services = {
    local: cleanup.use(stdioServer({ tools: TOOLS })),
    remote: cleanup.use(startHttpServer({ tools: TOOLS })),
    media: cleanup.use(await startMediaService()),
    tasksPath,
  };
  const modelName = "scripted";
  const nova = cleanup.use(
    await setCommunity({
      realProcess: true,
      agent: isCodex ? withCodex({ model: modelName }) : undefined,
      bot: { serverMembers: true },
      discord: { validate: false, heartbeatMs: 1500 },
      settings: ({ server, model }) => ({
        webSearch: "disabled",
        archive: { servers: { [server.id]: { channels: "all" } } },
        coding: {
          workspaces: [{ id: "app", root: "~/app", agent: "builder" }],
          agents: { builder: acpAgent(tasksPath) },
        },
        dashboard: { port: freePort() },
        mcpServers: {
          local: { ...services.local.block, allow: ["stamp"] },
          remote: { ...services.remote.block, allow: ["stamp"] },
        },
        generate: { baseUrl: services.media.url, image: { model: IMAGE_MODEL } },
        voice: { backend: "api", endpoint: `${model.url}/audio/transcriptions`, model: "ears" },
        speech: { backend: "api", endpoint: `${model.url}/audio/speech`, model: "mouth", voice: "ash" },
        service: {},
        prices: { [modelName]: PRICE, ears: { minute: 0.006 }, mouth: { minute: 0.015 } },
      }),
      community: { chat: "allowlist", spamAction: "log" },
      files: { "~/app/README.md": "" },
      env: { ...clock.env, ...trustingEnv(), OPENROUTER_API_KEY: MEDIA_KEY },
    }),
  );
  const { server, discord } = nova;
  const rooms = Object.fromEntries(
    ["notes", "recall", "waits", "code", "studio"].map((name) => [name, server.addChannel(name)]),
  );
  rooms.lounge = server.addChannel("lounge", { type: "voice" });
  const channels = Array.from({ length: channelCount }, (_, index) => server.addChannel(`room-${index}`));
  await discord.startVoice();
  return Object.assign(nova, { services, rooms, channels, modelName });
}
