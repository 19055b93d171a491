import { defineService } from "../service.ts";

/** Which members the owner has let use the owner's machine for a while. */
export interface Elevations {
  has(guildId: string, userId: string): boolean;
}

export const ELEVATIONS = defineService<Elevations>("elevations");
