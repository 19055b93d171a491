import { GatewayIntentBits as Intents } from "discord-api-types/v10";
import type { DashboardContent } from "../../api/dashboard.ts";
import type { Feature } from "../../api/feature.ts";
import { CALL_PLAYERS } from "../../api/services/call_players.ts";
import { Answering } from "./answering/answering.ts";
import { Calls } from "./calls/calls.ts";
import { GatewayEvents } from "./calls/gateway_events.ts";
import { callPlayers } from "./commands/call_players.ts";
import { callTool } from "./commands/call_tool.ts";
import { joinCommands } from "./commands/join_commands.ts";
import { callStatus } from "./commands/status.ts";
import { consentCommands } from "./consent/commands.ts";
import { Consent } from "./consent/consent.ts";
import type { VoiceContext } from "./settings/context.ts";
import { Transcripts } from "./transcripts/transcripts.ts";

export function open(context: VoiceContext): Feature {
  const calls = new Calls(context);
  new GatewayEvents(context, calls).listen();
  const status = callStatus(context, calls);
  const consent = new Consent(context);
  const answering = new Answering(context);
  const transcripts = new Transcripts(context);
  // Each part attaches to a new call with `calls.onCall`, before the call connects.
  calls.onCall((call) => {
    const callConsent = consent.attach(call);
    transcripts.attach(call, callConsent);
    answering.attach(call, callConsent);
  });
  context.services.provide(CALL_PLAYERS, callPlayers(context, calls));

  return {
    intents: Intents.GuildVoiceStates,
    tools: [callTool(context, calls)],
    ...status.reports,
    // A command named "voice <word>" with the surface `slash` is a subcommand of `/voice`.
    commands: [
      ...joinCommands(context, calls),
      status.command,
      ...consentCommands(consent),
      transcripts.command,
      ...answering.commands,
    ],
    promptFields: (turn) => answering.promptFields(turn),
    outsidersIn: (channelId) => answering.outsidersIn(channelId),
    stopAnswersIn: (channelId) => answering.stopIn(channelId),
    async pages() {
      const { callPages } = await import("./commands/dashboard.tsx");
      return joinContents([callPages(context, calls), await transcripts.pages()]);
    },
    problems: () => [...consent.problems, ...answering.problems],
  };
}

function joinContents(contents: DashboardContent[]): DashboardContent {
  return {
    pages: contents.flatMap(({ pages = [] }) => pages),
    cards: contents.flatMap(({ cards = [] }) => cards),
    actions: contents.flatMap(({ actions = [] }) => actions),
  };
}
