import { PermissionFlagsBits } from "discord-api-types/v10";
import { addedTo } from "../../../../gateway/admin/create_once.ts";
import { changeRole, createRole, deleteRole } from "../../../../gateway/members/roles.ts";
import { UserError } from "../../../../host/user_error.ts";
import { nearest } from "../../../api/nearest.ts";
import { asCodeList } from "../../../api/wording.ts";
import { type Action, oneWrite } from "../actions/attempt.ts";
import { ROLE, textIn, USER } from "../actions/options.ts";
import type { StaffCall, StaffCommand } from "../actions/staff_command.ts";
import { assertHeld, roleOf, targetOf } from "../actions/targets.ts";
import { nameText, personText } from "../records/wording.ts";

export const ROLE_COMMANDS: StaffCommand[] = [
  {
    name: "giverole",
    description: "Give someone a role",
    permission: "ManageRoles",
    queuesBy: "user",
    options: [USER, ROLE],
    plan: (call) => setRole(call, true),
  },
  {
    name: "takerole",
    description: "Take a role from someone",
    permission: "ManageRoles",
    queuesBy: "user",
    options: [USER, ROLE],
    plan: (call) => setRole(call, false),
  },
  {
    name: "createrole",
    description: "Create a role",
    permission: "ManageRoles",
    options: [
      { name: "name", description: "Its name", required: true },
      { name: "color", description: "Six hex digits, such as #5865F2" },
      { name: "permissions", description: "With commas, such as Attach Files, Embed Links. By default none" },
    ],
    plan(call) {
      const { color, permissions: names = "" } = call.given;
      if (color && !/^#?[\da-f]{6}$/i.test(color)) {
        throw new UserError("`color` must be six hex digits, such as #5865F2.");
      }
      const colors = color
        ? { primary_color: parseInt(color.slice(-6), 16), secondary_color: null, tertiary_color: null }
        : undefined;
      const permissions = names.split(",").filter((name) => name.trim()).reduce((all, name) => all | bitOf(name), 0n);
      assertHeld(call, permissions);
      const body = { name: textIn(call, "name"), colors, permissions: `${permissions}` };
      return {
        intent: `create the role ${nameText(body.name)}`,
        ...oneWrite(
          `Created the role ${nameText(body.name)}.`,
          () => createRole(call.bot, call.guildId, body, call.audit),
          async (bot) =>
            addedTo(call.moderator.guild.roles, (await bot.server(call.guildId)).roles).some(({ name }) =>
              name === body.name
            ),
        ),
      };
    },
  },
  {
    name: "deleterole",
    description: "Delete a role, for good",
    permission: "ManageRoles",
    options: [ROLE],
    async plan(call) {
      const role = await roleOf(call, { give: false });
      const summary = `Deleted the role ${nameText(role.name)}.`;
      return {
        intent: `delete the role ${nameText(role.name)}`,
        async apply() {
          const warning = await deleteRole(call.bot, call.guildId, role, call.audit);
          return { summary: warning ? `${summary} I have lost some of my own access with it.` : summary };
        },
        lookUp: async (bot) => (await bot.server(call.guildId)).roles.every(({ id }) => id !== role.id) && { summary },
      };
    },
  },
];

async function setRole(call: StaffCall, give: boolean): Promise<Action> {
  const role = await roleOf(call, { give });
  const { user, member } = await targetOf(call, { orSelf: give });
  const [who, name] = [personText(user), nameText(role.name)];
  if (member?.roles.includes(role.id) === give) {
    throw new UserError(`${who} ${give ? "already has" : "does not have"} the role ${name}.`);
  }
  return {
    intent: give ? `give ${who} the role ${name}` : `take the role ${name} from ${who}`,
    userId: user.id,
    ...oneWrite(
      give ? `Gave ${who} the role ${name}.` : `Took the role ${name} from ${who}.`,
      () => changeRole(call.bot, { guildId: call.guildId, userId: user.id, role, give, reason: call.audit }),
      async (bot) => (await bot.member(call.guildId, user.id)).roles.includes(role.id) === give,
    ),
  };
}

function bitOf(written: string): bigint {
  const fold = (name: string): string => name.replace(/[\s_-]/g, "").toLowerCase();
  const [, bit] = Object.entries(PermissionFlagsBits).find(([name]) => fold(name) === fold(written)) ?? [];
  if (bit) return bit;
  const near = asCodeList(nearest(fold(written), Object.keys(PermissionFlagsBits), 3));
  throw new UserError(`Discord has no permission called ${nameText(written.trim())}. The nearest are ${near}.`);
}
