import { type MachineInfo, readKey } from "../../../../host/listener/programs.ts";
import { grant, hostOf, type Policy, SERVICE_KEY } from "../../../../host/sandbox/policy.ts";
import type { EmbeddingsSettings } from "../api/settings.ts";

export function planEmbeddings(written: EmbeddingsSettings, machine: MachineInfo): EmbeddingsSettings {
  return {
    ...written,
    // People paste the address of the endpoint, so cut it back to the base.
    baseUrl: written.baseUrl.replace(/(\/embeddings)?\/*$/, ""),
    apiKey: readKey("memory.embeddings.apiKeyEnv", written.apiKeyEnv, machine),
  };
}

export function embeddingsGrants(settings: EmbeddingsSettings | undefined): Pick<Policy, "net" | "secrets"> {
  return {
    net: grant(settings && hostOf(settings.baseUrl), "receives remembered text and searches, to search by meaning"),
    secrets: grant(settings?.apiKeyEnv, SERVICE_KEY),
  };
}
