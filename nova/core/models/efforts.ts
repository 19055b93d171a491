/** The efforts to offer for a service that does not say which it takes. */
export const COMMON_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"];
