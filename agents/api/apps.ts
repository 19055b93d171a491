/** The owner's connected apps, with no model and no guard in between. */
export interface ConnectedApps {
  list(signal: AbortSignal): Promise<AppTool[]>;
  call(tool: string, input: object, signal: AbortSignal): Promise<AppResult>;
}

export interface AppTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema?: object;
  annotations?: { title?: string; readOnlyHint?: boolean; destructiveHint?: boolean };
  _meta?: { connector_name?: string };
}

export interface AppResult {
  content?: { type?: string; text?: string; data?: string; resource?: { text?: string } }[];
  structuredContent?: unknown;
  isError?: boolean | null;
}
