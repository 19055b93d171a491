import { type DashboardContent, definePage } from "../../api/dashboard.ts";
import type { PageData } from "./page_data.ts";

/** Set by the first `load`, which always comes before `view`. */
let views: typeof import("./page.tsx") | undefined;

/** Only the routes. The code of the reports is loaded when one is opened. */
export const USAGE_CONTENT: DashboardContent = {
  pages: [definePage<PageData>({
    path: "/usage",
    title: "Usage",
    menu: { label: "Usage", order: 70 },
    async load(request) {
      views ??= await import("./page.tsx");
      return await (await import("./page_data.ts")).loadPage(request);
    },
    view: (data, { query }) => views?.UsagePage(data, query),
  })],
  downloads: [{ path: "/usage.csv", load: async (request) => (await import("./page_data.ts")).loadCsv(request) }],
};
