export const RESULT_FORMATS = ["transcript", "json"] as const;
export type ResultFormat = typeof RESULT_FORMATS[number];
