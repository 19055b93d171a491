// A meter's tables as a busy Nova leaves them. Made in SQL, since a million calls through the meter take minutes.
const WORK = [
  ["chat", "answer", "openrouter.ai", "anthropic/claude-sonnet", "service", 900],
  ["chat", "answer", "openrouter.ai", "google/gemini-flash", "service", 90],
  ["chat", "answer", "codex", "gpt", "subscription", 0],
  ["chat", "answer", "api.example", "unpriced", "unknown", 0],
  ["chat", "transcription", "localhost:8080", "whisper", "free", 0],
  ["memory", "background", "openrouter.ai", "google/gemini-flash", "service", 20],
  ["memory", "embedding", "api.openai.com", "text-embedding-3-small", "rate card", 1],
  ["search", "search", "api.tavily.com", "basic", "rate card", 800],
  ["unprompted", "background", "openrouter.ai", "google/gemini-flash", "service", 30],
  ["voice", "speech", "api.openai.com", "tts-1", "rate card", 150],
  ["generate", "image", "openrouter.ai", "google/gemini-image", "service", 3900],
  ["generate", "music", "openrouter.ai", "google/lyria", "service", 4000],
];
const SUMS = "count(*), sum(cost), sum(input_tokens), 0, sum(output_tokens), sum(seconds), sum(characters), sum(items)";

/** Adds `calls` over the `days` that end `today`. A few of the people make most of them, each in one of the servers. */
export function fillMeter(database, { calls, days, today, serverIds, personIds }) {
  let seed = 1;
  const random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
  const dates = Array.from({ length: days }, (_, back) => `${Temporal.PlainDate.from(today).subtract({ days: back })}`);
  const insert = database.prepare(
    `INSERT INTO meter_calls (started_at, day, user_id, guild_id, feature, kind, service, model, source, outcome, cost,
      input_tokens, output_tokens, seconds, characters, items) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'done', ?, ?, ?, ?, ?, ?)`,
  );
  database.exec("BEGIN");
  for (let index = 0; index < calls; index++) {
    const day = dates[days - 1 - Math.floor(index * days / calls)];
    const person = Math.floor(random() ** 3 * personIds.length);
    const [feature, kind, service, model, source, usual] = WORK[Math.floor(random() ** 2 * WORK.length)];
    const size = 0.5 + random();
    const of = (kinds, amount) => kinds.includes(kind) ? Math.round(amount * size) : 0;
    insert.run(
      ...[Date.parse(day), day, personIds[person], serverIds[person % serverIds.length]],
      ...[feature, kind, service, model, source, Math.round(usual * size)],
      ...[of("answer background embedding", 3000), of("answer background", 200)],
      ...[of("transcription", 8), of("speech", 100), of("search image music", 1)],
    );
  }
  const spans = [["day", "meter_days", "meter_people"], ["substr(day, 1, 7)", "meter_months", "meter_people_months"]];
  for (const [span, work, people] of spans) {
    const fill = (table, keys) =>
      database.exec(`INSERT INTO ${table} SELECT ${keys}, ${SUMS} FROM meter_calls GROUP BY ${keys}`);
    fill(work, `${span}, guild_id, feature, kind, service, model, source, is_own_key`);
    fill(people, `${span}, guild_id, user_id, source, is_own_key`);
    for (const server of ["guild_id", "'*'"]) {
      database.exec(`INSERT INTO meter_spent SELECT ${span}, ${server}, sum(cost) FROM meter_days GROUP BY 1, 2`);
    }
  }
  database.exec("COMMIT");
}
