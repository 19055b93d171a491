import assert from "node:assert/strict";
import * as z from "zod/mini";
import { validate } from "../../host/validate.ts";
import { commandIn } from "../../nova/features/voice/phrases/commands.ts";
import { readPhrases } from "../../nova/features/voice/phrases/list.ts";
import { pickIn } from "../../nova/features/voice/phrases/pick.ts";
import { PHRASE_KEYS } from "../../nova/features/voice/phrases/settings.ts";
import { requestIn } from "../../nova/features/voice/phrases/wake.ts";

const settingsOf = (written = {}) => validate(z.object(PHRASE_KEYS), written, "nova.json");
const USUAL = settingsOf();

/** Compares the whole table at once, so that a failure shows every wrong row. */
function assertTable(read, table) {
  assert.deepEqual(Object.fromEntries(Object.keys(table).map((text) => [text, read(text)])), table);
}
const allAs = (value, texts) => Object.fromEntries(texts.map((text) => [text, value]));

Deno.test("a list is typed with brackets, commas, lines or quotes, and comes out tidied", () => {
  assertTable(readPhrases, {
    ...allAs(["hey nova", "nova you around"], [
      "[hey nova] [nova, you around?]",
      "[Hey Nova],[ nova,  you around? ] []",
      "[hey nova][nova, you around?",
      "hey nova [nova, you around?]",
      "Hey Nova!, nova you around?, HEY NOVA,",
      "hey nova; nova you around",
      "- hey nova\r\n\r\n- nova\u00a0you around\r\n",
      "Hey, Nova\r\nNova, you around?",
      'hey nova, "nova, you around?"',
      "“Hey, Nova” “Nova, you around?”",
      '["hey nova", "nova, you around?"]',
      "['hey nova', 'nova you around']",
      "【ｈｅｙ ｎｏｖａ】【nova，you around？】",
    ]),
    "Nova, that’s all": ["nova", "that's all"],
    "[Écoute, Nova] [Эй, Нова!] [ねえ、ノヴァ] [सुनो नोवा]": ["écoute nova", "эй нова", "ねえ ノヴァ", "सुनो नोवा"],
  });
});

Deno.test("nova.json takes a list or a text, and a tidied list stays as it is", () => {
  const tidied = ["hey nova", "nova you around"];
  const typed = "[hey nova] [nova, you around?]";
  for (const wakePhrases of [typed, [typed], ["Hey, Nova!", "Nova, you around?", ""], tidied]) {
    assert.deepEqual(settingsOf({ wakePhrases }).wakePhrases, tidied);
  }
  assert.deepEqual(settingsOf({ leavePhrases: "none" }).leavePhrases, []);
  assert.deepEqual(settingsOf(USUAL), USUAL);
});

Deno.test("a list that cannot work is refused with its reason", () => {
  const cases = [
    ["[hey nova] [?!]", /wakePhrases\[1\] must have a word/],
    ["a".repeat(61), /at most 60 character/],
    [Array.from({ length: 21 }, (_, index) => `nova ${index}`), /at most 20 item/],
    ["Hey, Nova", /only part of a phrase.*brackets/],
    [5, /must be a list of phrases/],
    [["hey nova", 5], /must be a list of phrases/],
  ];
  for (const [wakePhrases, reason] of cases) assert.throws(() => settingsOf({ wakePhrases }), reason);
  assert.throws(() => settingsOf({ leavePhrases: "Nova, go to sleep" }), /leavePhrases\[0\] is only part/);
});

Deno.test("a wake phrase is heard in any case, with any punctuation, and through near misses", () => {
  assertTable((text) => requestIn(text, USUAL.wakePhrases), {
    ...allAs("", [
      "Hey, Nova.",
      "hey nover",
      "HEY NOVA!!",
      "Hay, Novah?",
      "Hey no va",
      "Heynova",
      "Hey Nava.",
      "Nova?",
    ]),
    ...allAs("what time is it?", [
      "Hey Nova, what time is it?",
      "Hey, Nova. what time is it?",
      "hey nova what time is it?",
      "OK Nova - what time is it?",
      "O.K. Nova, what time is it?",
      "Um, Nova, what time is it?",
      "Nova what time is it?",
      "Hey Nova, hey Nova, what time is it?",
      "Good game. Hey Novo, what time is it?",
      "so anyway hey nova what time is it?",
      "what time is it, Nova?",
    ]),
    "Hey Nova is Paris far?": "is Paris far?",
    "nova can you hear me": "can you hear me",
    "Hey Nova, -5 times 3": "-5 times 3",
    "Hey Nova, where is Nova Scotia?": "where is Nova Scotia?",
  });
});

Deno.test("a word that is like the name, and talk about Nova, wake nothing", () => {
  const talk = [
    "A supernova is a star.",
    "Hey, supernova!",
    "Super nova, what a song.",
    "Nova Scotia is cold.",
    "Hey, Nova Scotia is cold.",
    "Okay, Nova, Scotia, Canada.",
    "I love bossa nova.",
    "Casanova, what a man.",
    "I asked Nova, and it said no.",
    "Have you tried Nova?",
    "This is my bot, Nova.",
    "Nova is slow today.",
    "Nova can do that.",
    "Hey, Nova's down again.",
    "Hey, Nova is down again.",
    "Okay, Nova said it would rain.",
    "You just say hey Nova and it answers.",
    'Say, "Hey Nova, what time is it?"',
    "Hey Noah, what time is it?",
    "Hey Nora, what time is it?",
    "Hey, never mind.",
    "Okay, never.",
    "Hey, November is near.",
    "Hey, no.",
    "",
  ];
  assertTable((text) => requestIn(text, USUAL.wakePhrases), allAs(undefined, talk));
});

Deno.test("a server's own wake phrases work in other languages and scripts, in place of the usual ones", () => {
  const phrases = readPhrases(
    "[nova, you around?] [Écoute Nova] [Эй, Нова] [ねえノヴァ] [小诺] [सुनो नोवा] [يا نوفا] [computer]",
  );
  assertTable((text) => requestIn(text, phrases), {
    "Nova, you around?": "",
    "ecoute, Nova, quelle heure est-il ?": "quelle heure est-il ?",
    "Эй, Нава, который час?": "который час?",
    "ねえ、のゔぁ今何時？": "今何時？",
    "小诺，现在几点？": "现在几点？",
    "सुनो नोवा, समय क्या है?": "समय क्या है?",
    "يَا نُوفا، كم الساعة؟": "كم الساعة؟",
    "Computer, lights.": "lights.",
    ...allAs(undefined, ["Hey Nova, hello.", "小诺很聪明。", "My computer, sadly, died.", "Computer games are fun."]),
  });
});

Deno.test("a command is a whole utterance, give or take Nova's name and polite words", () => {
  assertTable((text) => commandIn(text, USUAL)?.kind, {
    ...allAs("cancel", ["Never mind.", "Nevermind!", "Oh, actually, never mind, thanks.", "Nova, cancel."]),
    ...allAs("stopSpeaking", ["Hey Nover, stop speaking.", "Stop, stop, stop!", "Can you stop talking please, Nova?"]),
    ...allAs("stopListening", ["Nova stop listening", "Thanks Nova, that's all.", "Nova, stop listing."]),
    ...allAs("leave", ["Nova, go to sleep.", "Please leave the call.", "Nova, you can leave the call now."]),
    ...allAs(undefined, [
      "I have to leave the call.",
      "Don't leave the call.",
      "Bob, leave the call.",
      "Leave the ball.",
      "Nova, stop the timer.",
      "Nova, how do I go to sleep?",
      "Nova, step.",
      "Nova, cancel that reminder.",
      "Nova.",
    ]),
  });
});

Deno.test("a server's own commands work, with any of its wake phrases for the name", () => {
  const settings = settingsOf({ wakePhrases: "hallo Jarvis", leavePhrases: "[Tschüß, Jarvis] [おやすみ] [Jarvis]" });
  const assertIs = (text, command) => assert.deepEqual(commandIn(text, settings), { ...command, isOneWord: true });
  assertIs("Jarvis, tschuss bitte!", { kind: "leave", isNamed: true, lacksName: false });
  assertIs("Tschüss.", { kind: "leave", isNamed: false, lacksName: true });
  assertIs("Jarvis, stop.", { kind: "stopSpeaking", isNamed: true, lacksName: false });
  assert.equal(commandIn("おやすみ。", settings).kind, "leave");
  assert.equal(commandIn("Jarvis.", settings), undefined);
  assert.equal(commandIn("Leave the call.", settings), undefined);
});

Deno.test("an alternative is picked by its letter, however that is spelt, or by its place", () => {
  assertTable((text) => pickIn(text, 3), {
    ...allAs(0, ["A.", "Ay", "The first one.", "Number one", "One."]),
    ...allAs(1, ["B", "bee", "Be.", "the second one", "Um, let's go with option B, please.", "Die zweite.", "2"]),
    ...allAs(2, ["See.", "Option sea", "The last one.", "I'll take the third."]),
    ...allAs(undefined, ["I see.", "Let's see.", "Oh, see?", "B?", "A second.", "One second.", "Be quiet.", "D", ""]),
  });
});
