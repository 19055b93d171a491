import type { Manifest } from "../api/manifest.ts";
import * as features from "../features/list.ts";

export const MANIFESTS: Manifest[] = Object.values(features);
