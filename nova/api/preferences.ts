/** What the owner can change while Nova runs. Stored as JSON, so its fields keep their names. */
export interface PreferenceValues {
  /** An IANA zone, in place of the one in nova.json. */
  timeZone?: string;
  /** Who Nova is to its owner, in place of the character in the instructions. */
  character?: string;
  /** Times of day such as "22:00". Digests and scheduled prompts wait from one until the other. */
  quietHours?: { from: string; until: string };
}

export interface Preferences {
  readonly values: PreferenceValues;
  /** The owner's IANA time zone: their preference, or else that of nova.json or of this machine. */
  readonly timeZone: string;
  /** A change to `undefined` goes back to the default. */
  change(changes: PreferenceValues): void;
  /** If that time is in the quiet hours, when they end. */
  quietUntil(time: number): number | undefined;
}
