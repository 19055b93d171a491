/** Enters a bot's change in the server's audit log, with the decoded `X-Audit-Log-Reason`. Returns the target. */
export function audit({ guild, bot, request }, action, target) {
  guild.auditLog.push({ action, user: bot, target, reason: request.reason });
  return target;
}
