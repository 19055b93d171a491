import type { FeatureContext } from "../../../api/context.ts";
import type { ServiceSettings } from "./settings.ts";

export type ServiceContext = FeatureContext<ServiceSettings>;
