/**
 * Everyone who can see one channel. An answer may use only what its whole audience may read.
 * Without a server, it is the owner's DM.
 */
export interface Audience {
  channelId: string;
  guildId?: string;
}
