import { approvalsFeature } from "../core/approvals/commands.ts";
import { appsFeature } from "./apps/feature.ts";
import { archiveFeature } from "./archive/feature.ts";
import { carryOverFeature } from "./carry_over/feature.ts";
import { codingFeatures } from "./coding/feature.ts";
import { communityFeatures } from "./community/feature.ts";
import { dashboardFeature } from "./dashboard/feature.ts";
import type { Feature } from "../api/feature.ts";
import type { Parts } from "../core/runtime/parts.ts";
import { MEMORY_COMMANDS } from "./memory/commands.ts";
import { moderationFeature } from "./moderation/feature.ts";
import { postingFeature } from "./posting/feature.ts";
import { researchFeature } from "./research/feature.ts";
import { schedulesFeature } from "./schedules/feature.ts";

/** They start in this order. */
export const FEATURES: ((parts: Parts) => Feature | Feature[])[] = [
  () => ({ commands: MEMORY_COMMANDS }),
  carryOverFeature,
  approvalsFeature,
  postingFeature,
  schedulesFeature,
  researchFeature,
  appsFeature,
  codingFeatures,
  archiveFeature,
  communityFeatures,
  moderationFeature,
  dashboardFeature,
];
