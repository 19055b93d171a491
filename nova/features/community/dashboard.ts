import type { DashboardContent } from "../../api/dashboard.ts";
import type { CommunityContext } from "./context.ts";
import { figuresCard } from "./figures_card.tsx";
import { knowledgePage } from "./knowledge_page.tsx";
import { settingsAction } from "./settings_action.ts";
import { settingsPage } from "./settings_page.tsx";

export function dashboardContent(context: CommunityContext): DashboardContent {
  return { pages: [knowledgePage, settingsPage(context)], cards: [figuresCard(context)], actions: [settingsAction] };
}
