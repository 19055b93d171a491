import type { Child, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { fromNow } from "../words.ts";

interface CardProps {
  title: string;
  /** By default, from its title. */
  id?: string;
  /** It is fetched again after each change or, with `poll`, every few seconds. One with fields to type in is neither. */
  fresh?: "live" | "poll";
  wide?: boolean;
}

export function Card(
  { title, id = title.toLowerCase().replace(/\W+/g, "-"), fresh, wide, children }: PropsWithChildren<CardProps>,
): JSX.Element {
  return (
    <section
      id={id}
      class={wide ? "card wide" : "card"}
      aria-label={title}
      tabindex={-1}
      {...fresh && { [`data-${fresh}`]: "" }}
    >
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function List<Item>(
  { items, empty, row }: { items: Item[]; empty: string; row(item: Item): Child },
): JSX.Element {
  return items.length === 0 ? <p class="empty">{empty}</p> : <ul class="rows">{items.map(row)}</ul>;
}

/** Its children are what can be done with it. */
export function Row(
  { title, detail, more, children }: PropsWithChildren<{ title: Child; detail?: Child; more?: Child }>,
): JSX.Element {
  return (
    <li>
      <div class="what">
        <strong>{title}</strong>
        {detail && <small>{detail}</small>}
        {more}
      </div>
      {children && <div class="actions">{children}</div>}
    </li>
  );
}

export function Badge({ tone, children }: PropsWithChildren<{ tone?: "good" | "bad" }>): JSX.Element {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Figures({ figures }: { figures: Record<string, Child> }): JSX.Element {
  return (
    <dl class="figures">
      {Object.entries(figures).map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{typeof value === "number" ? value.toLocaleString("en") : value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Relative, so that it is right in every reader's zone. */
export function When({ at }: { at: number | string }): JSX.Element {
  const time = new Date(at);
  return <time datetime={time.toISOString()} title={time.toUTCString()}>{fromNow(time.getTime())}</time>;
}
