// What would make Discord refuse a step, or lock the bot out, worked out before the first request.
import {
  type APIOverwrite,
  ChannelFlags,
  ChannelType,
  GuildFeature,
  PermissionFlagsBits as Bits,
} from "discord-api-types/v10";
import { rankedRoles } from "../admin/order.ts";
import { bitsNamedIn, managesPermissionsIn } from "../channels/overwrites.ts";
import { serverControlLost } from "../members/lockout.ts";
import { outranks } from "../members/roles.ts";
import { spellPermissions } from "../names/permissions.ts";
import { type Channel, isVoice } from "../protocol/channel.ts";
import { SERVER_LIMITS as LIMITS } from "../protocol/limits.ts";
import { permissionsOf } from "../protocol/permissions.ts";
import { placeLabel } from "./describe.ts";
import type { ServerState } from "./layout.ts";
import { type ChannelFields, findById, onlyOverwriteIn, type Step } from "./steps.ts";

const NEEDED_FEATURES: Partial<Record<ChannelType, GuildFeature>> = {
  [ChannelType.GuildAnnouncement]: GuildFeature.News,
  [ChannelType.GuildStageVoice]: GuildFeature.Community,
};
const DRAG = "Drag the bot's role above it in Server Settings";

type Obstacle = string | string[] | false | undefined;

/** Each obstacle is a sentence or two that name the fix. Steps that meet the same obstacle give the same words. */
export function obstaclesTo(step: Step, before: ServerState, after: ServerState): string[] {
  return find(step, before, after).flat().filter((obstacle) => typeof obstacle === "string");
}

function find(step: Step, before: ServerState, after: ServerState): Obstacle[] {
  switch (step.kind) {
    case "createRole":
      return [
        lacking(before, Bits.ManageRoles),
        notHeld(before, BigInt(step.fields.permissions ?? 0)),
        after.guild.roles.length > LIMITS.roles && `A server can have ${LIMITS.roles} roles. Delete some first.`,
      ];
    case "editRole": {
      const [old, role] = [findById(before.guild.roles, step.id), findById(after.guild.roles, step.id)];
      const lost = serverControlLost(before, after);
      return [
        lacking(before, Bits.ManageRoles),
        !outranks(before, old) && `The role ${old.name} is not below this bot's highest role. ${DRAG}.`,
        notHeld(before, BigInt(old.permissions) ^ BigInt(role.permissions)),
        lost > 0n && `The change to the role ${old.name} would take ${spell(lost)} from this bot, which could not ` +
          "undo it. First allow that for the bot's own role in Server Settings.",
      ];
    }
    case "deleteRole":
      return [lacking(before, Bits.ManageRoles)];
    case "orderRoles": {
      const order = rankedRoles(after.guild);
      const fixed = rankedRoles(before.guild).find((role, rank) =>
        !outranks(before, role) && order[rank]?.id !== role.id
      );
      return [
        lacking(before, Bits.ManageRoles),
        fixed && `That order would move the role ${fixed.name}, which is not below this bot's highest role. ` +
          `${DRAG}, or give keepOrder.`,
      ];
    }
    case "createChannel": {
      const { permission_overwrites: overwrites = [] } = step.fields;
      return [
        lacking(before, Bits.ManageChannels | (overwrites.length > 0 ? Bits.ManageRoles : 0n)),
        ...unsettable(before, overwrites),
        ...unfit(step.fields, findById(after.channels, step.id), after),
        after.channels.length > LIMITS.channels && `A server can have ${LIMITS.channels} channels. Delete some first.`,
      ];
    }
    case "editChannel": {
      const old = findById(before.channels, step.id);
      const only = onlyOverwriteIn(old, step.fields);
      const sent = step.fields.permission_overwrites?.filter(({ id }) => !only || id === only);
      return [
        lacking(before, (only ? 0n : Bits.ManageChannels) | (sent ? Bits.ManageRoles : 0n), old),
        ...managesPermissionsIn(before, old) ? [] : unsettable(before, sent ?? []),
        ...unfit(step.fields, findById(after.channels, step.id), after),
      ];
    }
    case "deleteChannel": {
      const channel = findById(before.channels, step.id);
      const child = before.channels.find(({ parent_id }) => parent_id === step.id);
      return [
        // Discord would move them out, where the next run could take one for another of its name.
        child && `The category ${channel.name} still holds #${child.name}. Move its channels with from, or add ` +
          '"channels" to deleteUnlisted.',
        lacking(before, Bits.ManageChannels, channel),
        [before.guild.rules_channel_id, before.guild.public_updates_channel_id].includes(step.id) &&
        `Discord does not delete ${placeLabel(before, channel)}, which Community needs. List it in the layout.`,
      ];
    }
    case "orderChannels":
      return [lacking(before, Bits.ManageChannels)];
  }
}

export function isAdministrator({ guild, member }: ServerState): boolean {
  return Boolean(permissionsOf(member, guild) & Bits.Administrator);
}

/** An administrator also holds the permissions that are too new to have a name here. */
function held(server: ServerState, channel?: Channel): bigint {
  return isAdministrator(server) ? ~0n : permissionsOf(server.member, server.guild, channel);
}

function spell(bits: bigint): string {
  return spellPermissions(bits).join(", ");
}

function lacking(server: ServerState, needed: bigint, channel?: Channel): Obstacle {
  const toEnter = !channel ? 0n : Bits.ViewChannel | (isVoice(channel) ? Bits.Connect : 0n);
  const missing = (needed | toEnter) & ~held(server, channel);
  // One sentence for each, so that steps which lack overlapping permissions repeat none.
  return spellPermissions(missing).map((name) =>
    channel && missing & held(server)
      ? `This bot lacks ${name} in ${placeLabel(server, channel)}. Allow it for the bot in the settings there.`
      : `This bot lacks ${name}. Allow it for the bot's role in Server Settings.`
  );
}

function notHeld(server: ServerState, bits: bigint): Obstacle {
  const missing = bits & ~held(server);
  return missing > 0n && `This bot lacks ${spell(missing)}, and can give or take only what it has. ` +
      "Allow it for the bot's role in Server Settings.";
}

function unsettable(server: ServerState, overwrites: APIOverwrite[]): Obstacle[] {
  const bits = bitsNamedIn(overwrites);
  return [
    notHeld(server, bits & ~Bits.ManageRoles),
    Boolean(bits & Bits.ManageRoles) && !isAdministrator(server) &&
    "Only a bot with Administrator can write an overwrite that has Manage Roles. Set that one in Discord.",
  ];
}

/** What is wrong with a channel's new type, category, tags or number of overwrites. */
function unfit(fields: ChannelFields, channel: Channel, server: ServerState): Obstacle[] {
  const label = placeLabel(server, channel);
  const feature = fields.type === undefined ? undefined : NEEDED_FEATURES[fields.type];
  const parent = fields.parent_id ? findById(server.channels, fields.parent_id) : undefined;
  const { available_tags: tags = [], flags = 0 } = channel;
  return [
    feature && !server.guild.features.includes(feature) &&
    `${label} can have that type only in a Community server. Turn Community on, or give it another type.`,
    parent && lacking(server, Bits.ManageChannels, parent),
    parent && server.channels.filter(({ parent_id }) => parent_id === parent.id).length > LIMITS.inCategory &&
    `The category ${parent.name} would hold more than ${LIMITS.inCategory} channels. Move or delete some first.`,
    tags.length > LIMITS.tags && `${label} would have more than ${LIMITS.tags} tags.`,
    new Set(tags.map(({ name }) => name)).size < tags.length && `${label} would have two tags with one name.`,
    Boolean(flags & ChannelFlags.RequireTag) && tags.every(({ moderated }) => moderated) &&
    `${label} can require a tag only if it has one that is not moderated.`,
    (fields.permission_overwrites?.length ?? 0) > LIMITS.overwrites &&
    `${label} would have more than ${LIMITS.overwrites} overwrites. Use a role in place of members.`,
  ];
}
