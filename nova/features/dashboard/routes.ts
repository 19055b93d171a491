import { OWNER_ACTIONS } from "./owner_actions.ts";
import { channels } from "./pages/channels.tsx";
import { figures } from "./pages/figures.tsx";
import { knowledge } from "./pages/knowledge.tsx";
import { member } from "./pages/member.tsx";
import { members } from "./pages/members.tsx";
import { modLog } from "./pages/mod_log.tsx";
import { novaPage } from "./pages/nova.tsx";
import { overview } from "./pages/overview.tsx";
import { settings } from "./pages/settings.tsx";
import type { Action, Page } from "../../api/dashboard.ts";
import { SERVER_ACTIONS } from "./server_actions.ts";

/** Every route but those for signing in. */
export const PAGES: Page[] = [overview, novaPage, figures, members, member, channels, modLog, knowledge, settings];
export const ACTIONS: Action[] = [...OWNER_ACTIONS, ...SERVER_ACTIONS];
