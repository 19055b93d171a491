import { HOUR_MS } from "../../../../gateway/time/time.ts";
import type { FeatureClock } from "../../../api/context.ts";
import { type Brief, withAnswers } from "./brief.ts";

/** As long as its buttons work. */
const KEPT_MS = HOUR_MS / 2;

/** A song that someone has mentioned in a channel, and that Nova is asking about. */
export interface Draft {
  id: string;
  userId: string;
  channelId: string;
  brief: Brief;
  /** The request whose answer was to ask about it. Undefined if Nova has asked in a message of its own. */
  askedIn?: string;
  /** Whether the person's own words brought it up, and not only the model. */
  isOwnIdea: boolean;
  changedAt: number;
}

/** One draft for each person and channel. A restart forgets them, and Nova then asks again, which costs nothing. */
export class Drafts {
  readonly #all = new Set<Draft>();

  constructor(private readonly clock: Pick<FeatureClock, "now">) {}

  find(isWanted: (draft: Draft) => boolean): Draft | undefined {
    this.drop(({ changedAt }) => this.clock.now() - changedAt > KEPT_MS);
    return this.#all.values().find(isWanted);
  }

  of(userId: string, channelId: string): Draft | undefined {
    return this.find((draft) => draft.userId === userId && draft.channelId === channelId);
  }

  /** Takes the place of that person's draft there. */
  start(fields: Omit<Draft, "id" | "changedAt">): Draft {
    const earlier = this.of(fields.userId, fields.channelId);
    this.drop((draft) => draft === earlier);
    const draft = { ...fields, id: crypto.randomUUID(), changedAt: this.clock.now() };
    this.#all.add(draft);
    return draft;
  }

  add(draft: Draft, answers: Brief): Draft {
    return Object.assign(draft, { brief: withAnswers(draft.brief, answers), changedAt: this.clock.now() });
  }

  /** Puts a dropped draft back, unless that person has begun another there. */
  restore(draft: Draft): void {
    if (!this.of(draft.userId, draft.channelId)) this.#all.add(draft);
  }

  drop(matches: (draft: Draft) => boolean): void {
    for (const draft of this.#all) if (matches(draft)) this.#all.delete(draft);
  }
}

const COMMON_WORDS = new Set(
  "the and for with about song clip music track tune that who our your his her their its make".split(" "),
);

/** Whether a later description can be of the same song. A model words it anew each time, so one word in common is enough. */
export function isSameSong(earlier: Brief, later: Brief): boolean {
  const wordsOf = ({ about = "" }: Brief): Set<string> =>
    new Set(
      about.toLowerCase().match(/\p{Script=Han}|[\p{L}\p{N}]{3,}/gu)?.map((word) => word.replace(/(?<=...)s$/, "")),
    )
      .difference(COMMON_WORDS);
  const [before, now] = [wordsOf(earlier), wordsOf(later)];
  return before.size === 0 || now.size === 0 || !before.isDisjointFrom(now);
}
