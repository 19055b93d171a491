import type { Button } from "./messenger.ts";

export interface ListPage<Item> {
  items: Item[];
  /** Counted from 1. */
  page: number;
  pages: number;
}

/** The page of a list that is nearest to the one wanted. An empty list has one page. */
export function pageOf<Item>(all: Item[], wanted: number, size: number): ListPage<Item> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(pages, Math.max(1, Math.trunc(wanted) || 1));
  return { items: all.slice((page - 1) * size, page * size), page, pages };
}

/** Previous and Next, where there is such a page. `valueFor` gives the value with which `command` shows a page. */
export function pageButtons(
  { page, pages }: Omit<ListPage<unknown>, "items">,
  command: string,
  valueFor: (page: number) => string,
): Button[] {
  return [{ label: "Previous", to: page - 1 }, { label: "Next", to: page + 1 }]
    .filter(({ to }) => to >= 1 && to <= pages).map(({ label, to }) => ({ label, command, value: valueFor(to) }));
}
