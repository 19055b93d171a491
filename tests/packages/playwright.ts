import { require } from "./require.ts";

export const { chromium } = require("playwright-core");
