import type { DashboardContent } from "../../../api/dashboard.ts";
import { entriesCard } from "./entries_card.tsx";
import { entryPage } from "./entry_page.tsx";
import { knowledgePage } from "./page.tsx";
import { PAGE_ACTIONS } from "./page_actions.ts";
import type { QuestionsContext } from "./questions.ts";
import { questionsCard } from "./questions_card.tsx";

export function knowledgeContent(
  context: QuestionsContext,
): Required<Pick<DashboardContent, "pages" | "cards" | "actions">> {
  return { pages: [knowledgePage, entryPage], cards: [questionsCard(context), entriesCard], actions: PAGE_ACTIONS };
}
