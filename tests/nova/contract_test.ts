import { agentContract } from "../support/agent_contract.ts";

agentContract("the OpenAI-compatible back end");
