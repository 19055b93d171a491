import type { FeatureContext } from "../../api/context.ts";
import type { ServerCall, ServerCommand } from "../../api/server_command.ts";
import type { ChatServerSettings, CommunitySettings } from "./manifest.ts";

export type CommunityContext = FeatureContext<CommunitySettings, ChatServerSettings>;
export type CommunityCall = ServerCall<CommunitySettings, ChatServerSettings>;
export type CommunityCommand = ServerCommand<CommunitySettings, ChatServerSettings>;
