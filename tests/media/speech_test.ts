import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { localChecks } from "../../cli/doctor/local_checks.ts";
import { speechGrants } from "../../host/listener/speech_plan.ts";
import { asPlainText, splitForSpeech } from "../../media/speech_text.ts";
import { toWav } from "../../media/wav.ts";
import { startModel } from "../support/model/mod.ts";
import { tone } from "../support/model/speech.ts";
import { apiSpeech, fishSpeech, NEVER, planIn } from "../support/speech.ts";
import { lacks } from "../support/systems.ts";

const shell = (script, ...args) => ({
  speech: { backend: "command", executable: "/bin/sh", args: ["-c", script, ...args], sampleRate: 8000 },
});
const WITH_TOOLS = { env: { PATH: "/usr/bin:/bin" } };
const printed = ({ pcm }) => new TextDecoder().decode(pcm).trim();

Deno.test("Fish Audio is asked for PCM from its free model, unless a paid one is named", async () => {
  await using model = await startModel();
  for (const [more, billed] of [[{}, "s2.1-pro-free"], [{ model: "s2-pro" }, "s2-pro"]]) {
    using home = planIn({ speech: { ...fishSpeech(model), voice: "abc", speed: 1.2, ...more } });
    assert.deepEqual(await home.say("Hello."), { pcm: tone(120), sampleRate: 24_000 });
    const { body, headers, model: name } = model.speeches.at(-1);
    assert.deepEqual([name, headers.get("authorization")], [billed, "Bearer dummy"]);
    assert.deepEqual([body.text, body.format, body.reference_id, body.prosody], ["Hello.", "pcm", "abc", {
      speed: 1.2,
    }]);
  }
});

Deno.test("what speech lacks is named, and it then gets no grant", () => {
  const fish = { backend: "fish", apiKeyEnv: "SPEECH_KEY" };
  for (
    const [speech, expected] of [
      [{ backend: "disabled" }, /speech\.backend/],
      [{ backend: "fish" }, /speech\.apiKeyEnv/],
      [{ ...fish, model: "s2.1-free" }, /charges for any other name: s2.1-pro-free/],
      [{ ...fish, apiKeyEnv: "UNSET" }, /UNSET, which holds no key/],
      [{ ...fish, apiKeyEnv: "DISCORD_TOKEN" }, /names a bot's token/],
      [{ ...fish, format: "mp3", ffmpeg: "~/none" }, /FFmpeg/],
      [{ backend: "api" }, /endpoint.*model.*voice/],
      [{ backend: "command", executable: "~/none" }, /speech\.executable/],
      [{ backend: "command", executable: "~/piper", model: "~/none.onnx" }, /Piper voice's \.onnx/],
      [shell("say {text}").speech, /without \{text\}/],
    ]
  ) {
    using home = planIn({ speech }, { files: { "~/piper": "" } });
    assert.match(home.speech.missing.join(), expected);
    assert.deepEqual(speechGrants(home.speech), { net: [], run: [] });
  }
});

Deno.test("Fish Audio's grant is its one host", () => {
  using home = planIn({ speech: { backend: "fish", apiKeyEnv: "SPEECH_KEY" } });
  assert.deepEqual(speechGrants(home.speech).net.map(({ target }) => target), ["api.fish.audio:443"]);
});

Deno.test("doctor warns that OpenAI's speech is shutting down, and of no other service", async () => {
  for (const [url, count] of [["https://api.openai.com/v1", 1], ["http://127.0.0.1:1", 0]]) {
    using home = planIn({ speech: apiSpeech({ url }) });
    const findings = await localChecks(home.machine);
    assert.equal(findings.filter(({ detail }) => detail.includes("6 January 2027")).length, count);
  }
});

Deno.test("a speech service's audio", async (test) => {
  await using model = await startModel();
  using home = planIn({ speech: { ...apiSpeech(model), apiKeyEnv: "SPEECH_KEY" } });
  const say = (signal = NEVER, changes = {}) => home.say("Hello.", signal, { ffmpeg: undefined, ...changes });
  const stalling = async function* () {
    yield tone(20);
    await new Promise(() => {});
  };

  await test.step("is yielded in whole frames before the rest has come", async () => {
    const [sound, rest] = [tone(50), Promise.withResolvers()];
    model.speak = async function* () {
      yield sound.subarray(0, 961);
      await rest.promise;
      yield sound.subarray(961);
    };
    const stream = home.stream("Hello.");
    assert.deepEqual((await stream.next()).value.pcm, sound.subarray(0, 960));
    rest.resolve();
    assert.deepEqual((await Array.fromAsync(stream)).map(({ pcm }) => pcm), [
      sound.slice(960, 1920),
      sound.slice(1920),
    ]);
  });
  await test.step("has the rate that its type or its WAV header names", async () => {
    const sound = tone(100, 16_000);
    const wav = toWav(sound);
    const tag = Buffer.from("LIST\x03\0\0\0abc\0", "latin1");
    const unsized = Buffer.from(wav).fill(0xff, 40, 44);
    for (
      const answer of [
        { audio: sound, type: "audio/pcm;rate=16000" },
        wav,
        unsized,
        Buffer.concat([wav.subarray(0, 36), tag, wav.subarray(36), tag]),
        { audio: [wav.subarray(0, 2), wav.subarray(2, 30), wav.subarray(30)] },
      ]
    ) {
      model.speak = () => answer;
      assert.deepEqual(await say(), { pcm: sound, sampleRate: 16_000 });
    }
  });
  await test.step("is never made of an error, and an error never shows the key", async () => {
    for (
      const [answer, expected] of [
        [{ status: 401, message: "Wrong key: dummy" }, /HTTP 401: Wrong key: …$/],
        [{ status: 402, body: { status: 402, message: "Insufficient balance" } }, /HTTP 402: Insufficient balance$/],
        [{ status: 422, body: { detail: [{ msg: "No such voice" }] } }, /HTTP 422: No such voice$/],
        [{ status: 200, body: { error: "Busy" } }, /HTTP 200: Busy$/],
        [{ status: 200, body: "<html>Sign in</html>" }, /HTTP 200 with no audio$/],
        [{ status: 307, headers: { location: `${model.url}/elsewhere` }, body: "" }, /HTTP 307/],
        [new Uint8Array(), /gave no audio$/],
        [{ audio: tone(20), type: "audio/mpeg" }, /FFmpeg is not installed$/],
        [Buffer.from("OggS and more"), /FFmpeg is not installed$/],
        [{ audio: tone(20), type: "audio/pcm;rate=1" }, /at 1 Hz/],
        [{ audio: new Uint8Array(181 * 16_000), type: "audio/pcm;rate=8000" }, /far more audio/],
      ]
    ) {
      model.speak = () => answer;
      await assert.rejects(say(), expected);
    }
  });
  await test.step("is not passed off as whole when the connection breaks", async () => {
    model.speak = async function* () {
      yield tone(20);
      throw new Error("cut");
    };
    await assert.rejects(say(), /broke off/);
  });
  await test.step("is given up at the time limit", async () => {
    model.speak = stalling;
    await assert.rejects(say(NEVER, { timeoutMs: 20 }), /took longer than 0.02 s/);
  });
  await test.step("is no longer fetched once the caller aborts or stops reading", async () => {
    const stop = new AbortController();
    const abort = (stream) => (stop.abort(new Error("enough")), assert.rejects(stream.next(), /enough/));
    for (const end of [(stream) => stream.return(), abort]) {
      const stream = home.stream("Hello.", stop.signal);
      await stream.next();
      await end(stream);
      await model.speeches.at(-1).aborted;
    }
  });
  await test.step("is asked for in parts that the service accepts, and not at all without words", async () => {
    model.speak = () => tone(20);
    model.speeches.length = 0;
    const long = "This sentence is said many times. ".repeat(130).trim();
    for (const text of [long, " … 🎉"]) await home.say(text);
    assert.equal(model.speeches.map(({ text }) => text).join(" "), long);
    assert.ok(model.speeches.every(({ text }) => text.endsWith(".")));
  });
});

Deno.test("a program gets the text only as its input, and no secret", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  using home = planIn(shell('echo "$# $SPEECH_KEY$DISCORD_TOKEN$(cat) "'), WITH_TOOLS);
  const text = "--help $(id); `id` {file}";
  assert.equal(printed(await home.say(text)), `0 ${text}`);
});

Deno.test("a program's files of text and audio are gone afterwards", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  using home = planIn(shell('echo progress; cp "$0" "$1"', "{textFile}", "{file}"), WITH_TOOLS);
  assert.deepEqual([printed(await home.say("-v Hallå")), home.leftOver()], ["-v Hallå", []]);
});

Deno.test("a program's failure is told in its last line, without paths", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  using home = planIn(shell("echo Traceback >&2; echo No voice at /home/me/voice.onnx >&2; exit 1"));
  await assert.rejects(home.say("Hello."), /the speech program failed: No voice at …$/);
});

Deno.test("a program and its files are gone when the caller stops reading", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  using home = planIn(shell('printf "%320s" $$; exec sleep 60', "{textFile}"), WITH_TOOLS);
  const stream = home.stream("Hello.");
  const pid = Number(printed((await stream.next()).value));
  await stream.return();
  assert.throws(() => Deno.kill(pid, 0), Deno.errors.NotFound);
  assert.deepEqual(home.leftOver(), []);
});

Deno.test("a synthesiser's markup is removed from a text", () => {
  for (
    const [text, expected, backend] of [
      ["[[h@l'oU]] there", "h@l'oU there"],
      ["a\x0150Sb\0c", "a 50Sb c"],
      ['<audio src="x"/>Hi</speak>', 'audio src="x"/ Hi /speak'],
      ["<<a>a> <|speaker:1|>", "< a a> |speaker:1|"],
      ["3 < 5 and x <= 7 (roughly)", "3 < 5 and x <= 7 (roughly)"],
      ["Eggs\nMilk.\r\nTea", "Eggs. Milk. Tea"],
      ["Well (shouting) no", "Well, shouting, no", "fish"],
    ]
  ) assert.equal(asPlainText(text, backend), expected);
});

Deno.test("a text with no spaces is split between characters", () => {
  const text = `a${"𠮷".repeat(400)}`;
  const parts = splitForSpeech(text);
  assert.deepEqual([parts.join(""), parts.map((part) => part.isWellFormed())], [text, [true, true]]);
});
