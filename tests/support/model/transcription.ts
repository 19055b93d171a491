import { HUNG_UP, sendError, sendFailure, sendJson } from "./reply.ts";

/** The record of a request to OpenAI's speech-to-text route. One that the service refuses has a `refusal`. */
export async function readTranscription(bytes, headers) {
  const content = new Response(bytes, { headers: { "content-type": headers.get("content-type") ?? "" } });
  const { file, ...fields } = Object.fromEntries(await content.formData().catch(() => []));
  const request = { fields, headers };
  if (file instanceof File) request.file = { name: file.name, bytes: await file.bytes() };
  if (!request.file || !fields.model) request.refusal = "A multipart form with a 'file' and a 'model' is required.";
  else if (bytes.length > 25_000_000) request.refusal = "Maximum content size limit (25 MB) exceeded.";
  return request;
}

/** `transcribe(request)` gives the text, `{ text }` or `{ status, body, headers }`, or a promise of one. */
export async function answerTranscription(transcribe, request, outgoing) {
  if (request.refusal) return sendError(outgoing, 400, request.refusal);
  // It may wait for ever, to stand for a service that hangs.
  const answer = await Promise.race([transcribe(request), request.aborted.then(() => HUNG_UP)]);
  if (answer === HUNG_UP) return;
  if (answer?.status) return sendFailure(outgoing, answer);
  const text = answer?.text ?? answer;
  if (typeof text !== "string") throw new Error(`Not a transcript: ${JSON.stringify(answer)}`);
  sendJson(outgoing, { status: 200, body: request.fields.response_format === "text" ? text : { text } });
}
