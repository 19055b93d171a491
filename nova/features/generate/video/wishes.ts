import { imperative } from "../jobs/imperative.ts";

/** Whether a person's own words plainly ask for a video, and not for a "video call" or a "video summary". */
export const asksForVideo = imperative(
  "(?:(?:make|create|generate|produce)(?: me| us)?|turn (?:this|that|it) into) (?:an?|another) " +
    String.raw`(?:(?:short|quick|little|narrated|explainer|funny|\w+-(?:scene|second|minute)) ){0,3}video` +
    String.raw`(?: (?:about|of|on|from|for|in|with|that|where|explaining|showing|please)\b|[.!?:,\n]|$)`,
);
