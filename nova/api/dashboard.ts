import type { Child } from "hono/jsx";
import { idAt } from "../../gateway/protocol/snowflake.ts";
import type { Person } from "./actor.ts";
import type { Command, Reply } from "./command.ts";
import { type Occasion, perform } from "../core/commands/registry.ts";
import type { Parts } from "../core/runtime/parts.ts";

/** One request of someone who is signed in, and allowed on this route. */
export interface Visit extends Parts {
  userId: string;
  params: Record<string, string | undefined>;
  query: Record<string, string | undefined>;
}

/** The same under `/servers/:guildId`, with where they stand there just now. */
export interface ServerVisit extends Visit {
  person: Person;
  guildId: string;
}

interface Route {
  path: `/${string}`;
  /** In the server that its path names. With no level, it is for Nova's owner alone. */
  level?: "moderator" | "admin";
}

/** It is served as HTML at its path, and its data as JSON under `/api`. */
export interface Page<Data extends object = object, Visitor extends Visit = Visit> extends Route {
  title: string;
  load(visit: Visitor): Promise<Data> | Data;
  view(data: Data, visit: Visitor): Child;
}

/** What a form is told. */
export interface Outcome {
  ok: boolean;
  text: string;
  /** By field. */
  errors?: Record<string, string>;
  /** New values for its hidden fields. */
  data?: Record<string, unknown>;
}

export type Form = Record<string, string | undefined>;

/** A POST under `/api`. */
export interface Action<Visitor extends Visit = Visit> extends Route {
  run(form: Form, visit: Visitor): Promise<Outcome>;
}

export const definePage = <Data extends object>(page: Page<Data>): Page<Data> => page;

export function defineServerPage<Data extends object>(
  page: Page<Data, ServerVisit> & Required<Route>,
): Page<Data, ServerVisit> {
  return page;
}

/** Thrown by a route, for what does not exist or is not this visitor's. */
export class Refusal extends Error {
  constructor(readonly status: 401 | 403 | 404, message: string) {
    super(message);
  }
}

/** Runs a row of the command table, as a slash command would. */
export function give(
  command: Command,
  occasion: Partial<Occasion>,
  visit: Visit,
): Promise<Reply & { failed?: boolean }> {
  const { nova, listening, queue, recovery, connection, courier, approvals } = visit;
  const id = `${BigInt(idAt(Date.now())) + BigInt(Math.floor(Math.random() * 2 ** 22))}`;
  return perform(command, { id, value: "", isPublic: false, ...occasion }, {
    nova,
    listening,
    queue,
    recovery,
    connection,
    courier,
    approvals,
  });
}
