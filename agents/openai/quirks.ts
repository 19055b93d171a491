import type { ServiceError } from "./errors.ts";

/** The fields that a request can do without, each with a pattern for the error of a service that refuses it. */
const OPTIONAL_FIELDS = {
  stream_options: /stream_options|include_usage/,
  reasoning_content: /reasoning_content/,
  reasoning_details: /reasoning_details/,
  include: /"include"|'include'|encrypted[_ ]content/i,
};
const EFFORT = /reasoning[._ ]?effort|['"]reasoning['"]|not support (thinking|reasoning)/i;
const WANTS_REASONING_BACK = /reasoning_content.*(passed back|missing|required)|missing.*reasoning_content/i;

type OptionalField = keyof typeof OPTIONAL_FIELDS;

/** What has been learned about one model from its service's answers. It is kept until Nova restarts. */
export class ModelQuirks {
  needsReasoningContent = false;
  takesImages = true;
  /** The model's text starts with reasoning that has no opening `<think>` tag. */
  thinksFirst = false;
  /** The size of the model's context, if an error has stated it. */
  contextTokens?: number;
  #refused: string[] = [];

  unlessRefused<Value>(field: OptionalField, value: Value): Value | undefined {
    return this.#refused.includes(field) ? undefined : value;
  }

  effortToSend(effort: string | undefined): string | undefined {
    return this.#refused.includes(`effort ${effort}`) ? undefined : effort;
  }

  /** A copy to try changes on, since a guess that did not help must not be remembered. */
  clone(): ModelQuirks {
    return new ModelQuirks().copyFrom(this);
  }

  copyFrom(other: ModelQuirks): this {
    this.#refused = [...other.#refused];
    return Object.assign(this, other);
  }

  /** Adjusts the quirks so that the next request avoids this error. Returns false if no adjustment would help. */
  adaptTo({ text, status }: ServiceError, effort: string | undefined): boolean {
    if (WANTS_REASONING_BACK.test(text)) return !this.needsReasoningContent && (this.needsReasoningContent = true);
    const named = Object.entries(OPTIONAL_FIELDS).filter(([, name]) => name.test(text)).map(([field]) => field);
    if (effort && EFFORT.test(text)) named.push(`effort ${effort}`);
    const fresh = named.filter((field) => !this.#refused.includes(field));
    // Some servers refuse an unknown field without naming it. `stream_options` is the usual cause.
    const isUnnamed = named.length === 0 && [400, 422].includes(status) &&
      /unknown|unrecogni[sz]ed|extra|unexpected/i.test(text);
    if (isUnnamed && !this.#refused.includes("stream_options")) fresh.push("stream_options");
    this.#refused.push(...fresh);
    return fresh.length > 0;
  }
}
