import type { JSX } from "hono/jsx/jsx-runtime";
import { defineServerCard } from "../../../api/dashboard.ts";
import { excerpt } from "../../../api/excerpt.ts";
import { pageOf } from "../../../api/paging.ts";
import { Card, List, Row } from "../../../api/views/cards.tsx";
import { SearchForm } from "../../../api/views/forms.tsx";
import { replyFormatterFor } from "../../../api/views/visible_server.ts";
import { canReadFor, visibleEntries } from "./access.ts";
import { similarTo } from "./duplicates.ts";
import { callerOf, pagePath, ReviewButtons } from "./page_parts.tsx";
import { searchEntries } from "./search.ts";
import { countOfEntries, readersOf } from "./wording.ts";

const PER_PAGE = 25;
const EXCERPT_LENGTH = 220;

/** The proposals, and the entries with their search. */
export const entriesCard = defineServerCard({
  page: "/servers/:guildId/knowledge",
  order: 80,
  async load(request) {
    const { context, guildId, query: { q: words = "" } } = request;
    const canRead = await canReadFor(callerOf(request));
    const visible = await visibleEntries(callerOf(request), canRead);
    const found = words.trim()
      ? [...visible.filter(({ isApproved }) => !isApproved), ...await searchEntries(context, guildId, words, canRead)]
      : visible;
    const origins = found.map((entry) =>
      [!entry.isApproved && `From <@${entry.proposerId}>`, `For ${readersOf(entry)}`].filter(Boolean).join(" · ")
    );
    const read = await replyFormatterFor(request, origins);
    return {
      procedures: found.map((entry, index) => ({
        id: entry.id,
        title: entry.title,
        steps: entry.steps,
        version: entry.version,
        isApproved: entry.isApproved > 0,
        isBound: entry.channelId !== null,
        origin: read(origins[index] ?? ""),
        similar: entry.isApproved
          ? undefined
          : similarTo(entry, visible).filter(({ id }) => id !== entry.id).map(({ id, title }) => ({ id, title }))[0],
      })),
    };
  },
  view({ procedures }, request) {
    const { guildId, query: { q: words = "", page: wanted } } = request;
    const linkTo = ({ id, title }: { id: number; title: string }): JSX.Element => (
      <a href={`${pagePath(guildId)}/${id}`}>{title}</a>
    );
    const waiting = procedures.filter(({ isApproved }) => !isApproved);
    const approved = procedures.filter(({ isApproved }) => isApproved);
    if (!words.trim()) approved.reverse();
    const { items, page, pages } = pageOf(approved, Number(wanted), PER_PAGE);
    const pageLink = (number: number, label: string): JSX.Element => (
      <a href={`?${new URLSearchParams({ q: words, page: `${number}` })}#entries`}>{label}</a>
    );
    return (
      <>
        <Card title="Waiting for approval" wide>
          <List
            items={waiting}
            empty="No proposal is waiting."
            row={(entry) => (
              <Row
                title={linkTo(entry)}
                detail={entry.origin}
                more={
                  <>
                    <p class="prose">{entry.steps}</p>
                    {entry.similar && <p class="warning">It may be a duplicate of {linkTo(entry.similar)}.</p>}
                  </>
                }
              >
                <ReviewButtons request={request} entry={entry} />
              </Row>
            )}
          />
        </Card>
        <Card title="Entries" wide>
          <SearchForm words={words} label="Search the entries" placeholder="Words or a question" anchor="#entries" />
          <List
            items={items}
            empty={words.trim()
              ? "No entry has those words."
              : "There are none yet. Nova searches them before it improvises."}
            row={(entry) => (
              <Row
                title={linkTo(entry)}
                detail={`Number ${entry.id} · ${entry.origin}${entry.version > 1 ? ` · Version ${entry.version}` : ""}`}
                more={<p class="prose">{excerpt(entry.steps.replace(/\s+/g, " "), EXCERPT_LENGTH)}</p>}
              >
                <a class="button" href={`${pagePath(guildId)}/${entry.id}`} aria-label={`Edit: ${entry.title}`}>Edit</a>
                <ReviewButtons request={request} entry={entry} />
              </Row>
            )}
          />
          {pages > 1 && (
            <nav aria-label="Pages of entries">
              {page > 1 && pageLink(page - 1, "Previous")}
              <small>Page {page} of {pages}, with {countOfEntries(approved.length)} in all</small>
              {page < pages && pageLink(page + 1, "Next")}
            </nav>
          )}
        </Card>
      </>
    );
  },
});
