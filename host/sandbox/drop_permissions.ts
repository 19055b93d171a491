/**
 * Gives up this thread's network, files, programs and variables for good. A worker's modules load with this thread's
 * permissions, so wait until it is ready.
 */
export function dropPermissions(): void {
  for (const name of ["net", "read", "write", "run", "env"] as const) Deno.permissions.revokeSync({ name });
}
