import type { VoiceServerSettings } from "../settings/settings.ts";

/** What is done with a call's words, beyond answering requests. */
export interface Terms {
  /** For how many days a transcript is kept. 0 if none is. */
  transcriptDays: number;
  /** Whether a banned word gets a line in the mod log. */
  isModerated: boolean;
}

export function termsOf({ voiceTranscripts, voiceTranscriptDays, voiceModeration }: VoiceServerSettings): Terms {
  return { transcriptDays: voiceTranscripts ? voiceTranscriptDays : 0, isModerated: voiceModeration };
}

export function isSameTerms(one: Terms, other: Terms): boolean {
  return one.transcriptDays === other.transcriptDays && one.isModerated === other.isModerated;
}

/** What both allow. A setting that keeps less applies at once, and one that keeps more only once people are told. */
export function narrowerOf(one: Terms, other: Terms): Terms {
  return {
    transcriptDays: Math.min(one.transcriptDays, other.transcriptDays),
    isModerated: one.isModerated && other.isModerated,
  };
}
