import { coverageOf, type ServerCoverage } from "../../../archive/coverage.ts";
import { ArchiveFile } from "../../../archive/file.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { messageOf } from "../../../host/user_error.ts";
import type { FeatureContext } from "../../api/context.ts";
import { type DashboardContent, defineCard } from "../../api/dashboard.ts";
import { Badge, Card, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { CARD, type LiveArchiveSettings } from "./manifest.ts";

interface ArchiveSummary {
  servers: (ServerCoverage & { name: string })[];
  error?: string;
}

export function dashboardContent(context: FeatureContext<LiveArchiveSettings>): DashboardContent {
  const card = defineCard({
    ...CARD,
    load: async () => ({ archive: await summarize(context) }),
    view: ({ archive }) => (
      <Card title={CARD.title}>
        <List
          items={archive.servers}
          empty={archive.error ?? "No server is archived."}
          row={({ guildId, name, messages, channels }) => (
            <Row
              title={name}
              detail={`${messages.toLocaleString("en")} messages in ${channels.length} channels`}
              more={channels.length > 0 && (
                <details>
                  <summary>By channel</summary>
                  <List
                    items={channels}
                    empty=""
                    row={({ channelId, name, messages, span }) => (
                      <Row
                        title={<a href={linkTo(guildId, channelId)}>#{name}</a>}
                        detail={
                          <>
                            {messages.toLocaleString("en")} messages{span?.from && (
                              <>
                                , from <RelativeTime at={span.from} />
                              </>
                            )}
                          </>
                        }
                      >
                        {span?.live ? <Badge tone="good">Live</Badge> : (
                          <Badge>
                            {span
                              ? (
                                <>
                                  To <RelativeTime at={span.until} />
                                </>
                              )
                              : "Not whole yet"}
                          </Badge>
                        )}
                      </Row>
                    )}
                  />
                </details>
              )}
            />
          )}
        />
      </Card>
    ),
  });
  return { cards: [card] };
}

async function summarize({ settings, discord: { bot } }: FeatureContext<LiveArchiveSettings>): Promise<ArchiveSummary> {
  try {
    using file = ArchiveFile.forReading(settings.folder);
    const named = coverageOf(file, settings.archive).map(async (server) => (
      { ...server, name: (await bot.cached.server(server.guildId).catch(ignoreFailure))?.name ?? server.guildId }
    ));
    return { servers: await Promise.all(named) };
  } catch (error) {
    return { servers: [], error: messageOf(error) };
  }
}
