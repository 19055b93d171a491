import type { CallUsage } from "../../../api/meter.ts";
import type { Shape } from "../settings/plan.ts";

export interface ImageFile {
  data: Uint8Array;
  mimeType: string;
}

export interface ImageRequest {
  prompt: string;
  /** By default, the service chooses. An edit then keeps its source's shape. */
  shape?: Shape;
  /** The pictures to edit, or to go by: PNG, JPEG or WebP. */
  sources?: ImageFile[];
}

export interface MusicRequest {
  model: string;
  prompt: string;
}

export interface Music {
  /** Usually MP3. */
  audio: Uint8Array;
  /** What the model wrote with it, such as the lyrics. */
  text: string;
}

/** What a service's client has for one paid request. */
export interface ServiceCall {
  baseUrl: string;
  apiKey?: string;
  signal: AbortSignal;
  report(usage: CallUsage): void;
}
