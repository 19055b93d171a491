import { readMachineInfo } from "../../host/listener/programs.ts";
import { planSpeech } from "../../host/listener/speech_plan.ts";
import { planVoice } from "../../host/listener/voice_plan.ts";
import { UNMETERED } from "../../host/metering.ts";
import { speak } from "../../media/speech.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { tone } from "./model/speech.ts";
import { makeHome } from "./product.ts";
import { toWav } from "../../media/wav.ts";

export const NEVER = new AbortController().signal;

/** For nova.json: the scripted model's speech services and its transcriber. */
export const apiSpeech = ({ url }) => ({ backend: "api", endpoint: `${url}/audio/speech`, model: "m", voice: "v" });
export const fishSpeech = ({ url }) => ({ backend: "fish", endpoint: `${url}/tts`, apiKeyEnv: "SPEECH_KEY" });
export const apiVoice = ({ url }) => ({ backend: "api", endpoint: `${url}/audio/transcriptions`, model: "m" });

/** A home with these settings, and what the listener would plan from them. */
export function planIn(settings, { env, files } = {}) {
  const home = makeHome({ settings, files, env: { SPEECH_KEY: "dummy", DISCORD_TOKEN: "bot-token", ...env } });
  const machine = readMachineInfo(loadConfiguration({}, home.env), home.env);
  const [speech, scratch] = [planSpeech(machine), `${home.path}/audio`];
  Deno.mkdirSync(scratch);
  return {
    ...home,
    machine,
    speech,
    voice: planVoice(machine),
    scratch,
    leftOver: () => [...Deno.readDirSync(scratch)],
    stream: (text, signal = NEVER, changes = {}) => speak(text, { ...speech, ...changes }, scratch, signal, UNMETERED),
    /** All of a text's audio. */
    async say(...args) {
      const pieces = await Array.fromAsync(this.stream(...args));
      return { pcm: await new Blob(pieces.map(({ pcm }) => pcm)).bytes(), sampleRate: pieces[0]?.sampleRate };
    },
  };
}

/** Stands in for FFmpeg, which passes a voice note's WAV file on, and "encodes" by adding Ogg's signature. */
export function writeFfmpeg(folder) {
  const script = `#!/bin/sh
while [ $# -gt 1 ]; do [ "$1" = -i ] && input=$2; shift; done
if [ "$1" = pipe:1 ]; then printf OggS; exec /bin/cat; else exec /bin/cp "$input" "$1"; fi
`;
  Deno.writeTextFileSync(`${folder}/ffmpeg`, script, { mode: 0o755 });
  return `${folder}/ffmpeg`;
}

/** A voice note for that stand-in. */
export const wavNote = (flags = 1 << 13) => ({
  flags,
  files: [{ name: "voice-message.ogg", bytes: toWav(tone(1000, 16_000)), durationSecs: 1 }],
});
