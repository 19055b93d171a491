/** Gives up the network, files, programs and variables for good, in a command that only prints from here on. */
export function dropPermissions(): void {
  for (const name of ["net", "read", "write", "run", "env"] as const) Deno.permissions.revokeSync({ name });
}
