import {
  type DashboardContent,
  defineServerPage,
  type FormAction,
  HttpError,
  type ServerPageRequest,
} from "../../../api/dashboard.ts";
import { may } from "../../../api/actor.ts";
import { Card, List, RelativeTime, Row } from "../../../api/views/cards.tsx";
import { Form } from "../../../api/views/forms.tsx";
import { usernames } from "../../../api/views/visible_server.ts";
import { countOf, minutesAndSeconds } from "../../../api/wording.ts";
import type { VoiceContext } from "../settings/context.ts";
import { queryFor, readableCalls } from "./access.ts";
import type { KeptCall, TranscriptStore } from "./store.ts";

const CALLS_PER_PAGE = 50;
const LINES_PER_PAGE = 500;

/** The list of a server's calls, and each one's transcript. */
export function transcriptPages(context: VoiceContext, transcripts: TranscriptStore): DashboardContent {
  const { bot } = context.discord;
  const callOf = async ({ person, params }: ServerPageRequest): Promise<KeptCall> => {
    const [call] = await readableCalls(bot, transcripts, person, params.callId ?? "");
    if (!call) throw new HttpError(404, "There is no such transcript. It may have expired.");
    return call;
  };
  const channelNames = async (guildId: string): Promise<(channelId: string) => string> => {
    const channels = await bot.cached.channels(guildId);
    return (channelId) => channels.find(({ id }) => id === channelId)?.name ?? "A deleted channel";
  };

  const list = defineServerPage({
    path: "/servers/:guildId/calls",
    level: "moderator",
    title: "Calls",
    menu: { label: "Calls", order: 45 },
    async load(request) {
      const { guildId, person, query } = request;
      const { items, next } = pageOf(await readableCalls(bot, transcripts, person), query.from, CALLS_PER_PAGE);
      const [channelName, names] = await Promise.all([
        channelNames(guildId),
        usernames(request, items.flatMap(({ speakerIds }) => speakerIds)),
      ]);
      const settings = context.servers.settingsOf(guildId);
      return {
        transcriptDays: settings?.voiceTranscripts ? settings.voiceTranscriptDays : 0,
        calls: items.map(({ speakerIds, ...call }) => ({
          ...call,
          channel: channelName(call.channelId),
          speakers: speakerIds.map((id) => names.get(id) ?? id),
        })),
        next,
      };
    },
    view: ({ transcriptDays, calls, next }, { guildId }) => (
      <Card title="Transcripts of calls" wide>
        <small>
          {transcriptDays > 0
            ? `What is said in a call with Nova is kept for ${countOf(transcriptDays, "day")}.`
            : "No new transcripts are kept. An admin can turn them on in the settings, under Voice calls."}{" "}
          You see only the calls in channels that you can read.
        </small>
        <List
          items={calls}
          empty="There is no transcript to read."
          row={({ id, channel, startedAt, lines, speakers }) => (
            <Row
              title={<a href={`/servers/${guildId}/calls/${encodeURIComponent(id)}`}>{channel}</a>}
              detail={
                <>
                  <RelativeTime at={startedAt} /> · {countOf(lines, "line")} · {speakers.join(", ")}
                </>
              }
            />
          )}
        />
        {next && <a href={`?from=${next}`}>Earlier</a>}
      </Card>
    ),
  });

  const transcript = defineServerPage({
    path: "/servers/:guildId/calls/:callId",
    level: "moderator",
    title: "Transcript",
    async load(request) {
      const { guildId, person, query } = request;
      const { id, channelId, speakerIds, startedAt, expiresAt } = await callOf(request);
      const [channelName, names] = await Promise.all([channelNames(guildId), usernames(request, speakerIds)]);
      const { items, next } = pageOf(
        transcripts.lines({ ...queryFor(person), callId: id }),
        query.from,
        LINES_PER_PAGE,
      );
      const lines = items.map(({ speakerId, isAnswer, text, at }) => {
        const name = names.get(speakerId) ?? speakerId;
        return { speaker: isAnswer ? `Nova, to ${name}` : name, text, at };
      });
      return { id, channel: channelName(channelId), startedAt, expiresAt, lines, next };
    },
    view: ({ id, channel, startedAt, expiresAt, lines, next }, { guildId, person }) => (
      <Card title={`Call in ${channel}`} id="transcript" wide>
        <small>
          Began <RelativeTime at={startedAt} />, and will be deleted{" "}
          <RelativeTime at={expiresAt} />. A machine wrote this down, so it has mistakes. Anyone who has opted out is
          missing.
        </small>
        <div>
          {lines.map(({ speaker, text, at }) => (
            <p class="prose">
              <small>{minutesAndSeconds(Math.floor((at - startedAt) / 1000))}</small> <strong>{speaker}:</strong> {text}
            </p>
          ))}
        </div>
        {next && <a href={`?from=${next}`}>Later</a>}
        {may(person, { level: "admin" }) && (
          <Form
            action={`/api/servers/${guildId}/calls/${encodeURIComponent(id)}/delete`}
            submit="Delete this transcript"
            look="danger"
            confirm="Delete this transcript for good?"
            then={`/servers/${guildId}/calls`}
          />
        )}
      </Card>
    ),
  });

  const deletion: FormAction<ServerPageRequest> = {
    path: "/servers/:guildId/calls/:callId/delete",
    level: "admin",
    async run(_form, request) {
      transcripts.deleteCall(request.guildId, (await callOf(request)).id);
      return { ok: true, text: "Deleted." };
    },
  };
  return { pages: [list, transcript], actions: [deletion] };
}

/** `next` is the `from` of the page after this one. */
function pageOf<Item>(all: Item[], from: string | undefined, size: number): { items: Item[]; next?: number } {
  const start = Math.max(0, Math.trunc(Number(from)) || 0);
  return { items: all.slice(start, start + size), next: all.length > start + size ? start + size : undefined };
}
