import assert from "node:assert/strict";
import { CONTAINER_VARIABLES, settingsFromVariables } from "../../cli/container/settings.ts";

const OPENROUTER = { backend: "openai", baseUrl: "https://openrouter.ai/api/v1", apiKeyEnv: "OPENROUTER_API_KEY" };
const LOCAL = "http://127.0.0.1:8080/v1";
const OWNER = "529448671641600013";

Deno.test("a container's variables become nova.json, which names each secret and holds none", () => {
  const cases = [
    [{ DISCORD_TOKEN: "secret", PORT: "3000", NOVA_MODEL: " " }, undefined],
    [{ NOVA_MODEL: "a/b", OPENROUTER_API_KEY: "secret", PORT: "3000" }, { agent: { ...OPENROUTER, model: "a/b" } }],
    [
      { NOVA_MODEL: "m", NOVA_BASE_URL: LOCAL, NOVA_API_KEY: "secret", OPENAI_API_KEY: "other" },
      { agent: { backend: "openai", baseUrl: LOCAL, model: "m", apiKeyEnv: "NOVA_API_KEY" } },
    ],
    [
      { NOVA_MODEL: "m", NOVA_BASE_URL: LOCAL, OPENAI_API_KEY: "not for this service" },
      { agent: { backend: "openai", baseUrl: LOCAL, model: "m" } },
    ],
    [{ NOVA_AGENT: "claude" }, { agent: { backend: "claude" } }],
    [
      { NOVA_JSON: `'{"calls": true, "timeZone": "UTC", /* note */}'`, NOVA_TIME_ZONE: "Asia/Tokyo" },
      { calls: true, timeZone: "Asia/Tokyo" },
    ],
    [
      { NOVA_JSON: `{"agent": {"baseUrl": "${LOCAL}", "model": "old"}}`, NOVA_MODEL: "new", NOVA_OWNER_ID: OWNER },
      { agent: { baseUrl: LOCAL, model: "new" }, ownerId: OWNER },
    ],
    [
      { NOVA_DASHBOARD_PORT: "9000", PORT: "3000" },
      { dashboard: { host: "0.0.0.0", port: 9000, publicUrl: "http://localhost:9000" } },
    ],
    [
      { NOVA_DASHBOARD_PASSWORD: "a long enough secret", PORT: "3000", RAILWAY_PUBLIC_DOMAIN: "nova.example.com" },
      {
        dashboard: {
          host: "0.0.0.0",
          port: 3000,
          publicUrl: "https://nova.example.com",
          passwordEnv: "NOVA_DASHBOARD_PASSWORD",
        },
      },
    ],
    [
      { NOVA_JSON: '{"dashboard": {"host": "::", "port": 81}}', PORT: "3000", NOVA_DASHBOARD_URL: "https://a.example" },
      { dashboard: { host: "::", port: 81, publicUrl: "https://a.example" } },
    ],
  ];
  for (const [variables, settings] of cases) assert.deepEqual(settingsFromVariables(variables), settings);
});

Deno.test("a wrong variable is refused by its name", () => {
  const cases = [
    [{ NOVA_MODLE: "m" }, /NOVA_MODLE. Did you mean NOVA_MODEL/],
    [{ NOVA_MODEL: "m" }, /set NOVA_AGENT/],
    [{ NOVA_MODEL: "m", OPENAI_API_KEY: "a", OPENROUTER_API_KEY: "b" }, /set NOVA_AGENT/],
    [{ NOVA_MODEL: "m", NOVA_AGENT: "openai" }, /set OPENAI_API_KEY/],
    [{ NOVA_MODEL: "m", NOVA_AGENT: "other" }, /set NOVA_BASE_URL/],
    [{ NOVA_BASE_URL: LOCAL }, /Set NOVA_MODEL/],
    [{ NOVA_BASE_URL: "localhost:8080" }, /NOVA_BASE_URL must be/],
    [{ NOVA_AGENT: "gpt" }, /NOVA_AGENT must be "codex" or/],
    [{ NOVA_OWNER_ID: "@me" }, /NOVA_OWNER_ID must/],
    [{ NOVA_TIME_ZONE: "Mars" }, /NOVA_TIME_ZONE must/],
    [{ NOVA_DASHBOARD_PORT: "80000" }, /NOVA_DASHBOARD_PORT must be a port/],
    [{ NOVA_DASHBOARD_PASSWORD: "short" }, /NOVA_DASHBOARD_PASSWORD must have at least 12/],
    [{ NOVA_JSON: "{calls: true}" }, /NOVA_JSON is not valid JSON at line 1/],
    [{ NOVA_JSON: '{"owner": "1"}' }, /NOVA_JSON: unknown key "owner"/],
    [{ NOVA_JSON: JSON.stringify({ agent: OPENROUTER }), NOVA_BASE_URL: LOCAL, NOVA_MODEL: "m" }, /another service/],
  ];
  for (const [variables, message] of cases) {
    assert.throws(() => settingsFromVariables(variables), { name: "UserError", message });
  }
});

Deno.test("the container's page lists every variable", () => {
  const page = Deno.readTextFileSync(new URL("../../docs/container.md", import.meta.url));
  assert.deepEqual(CONTAINER_VARIABLES.filter((name) => !page.includes(`| \`${name}\``)), []);
});
