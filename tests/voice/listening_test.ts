import assert from "node:assert/strict";
import * as z from "zod/mini";
import { INITIAL_STATE } from "../../nova/features/voice/listening/state.ts";
import { step } from "../../nova/features/voice/listening/step.ts";
import { PHRASE_KEYS } from "../../nova/features/voice/phrases/settings.ts";

const SPEAKERS = {
  owner: { mayAsk: true, isOwner: true, isStaff: true },
  ann: { mayAsk: true, isStaff: false },
  bob: { mayAsk: true, isStaff: false },
  guest: { mayAsk: false, isStaff: false },
};

/** A call on a clock of its own. Each action comes back as one line: its kind and values, without the speaker. */
function openCall({ isAlone = false, isOverMusic = false, followUpSeconds = 5, ...lists } = {}) {
  const settings = { ...z.parse(z.object(PHRASE_KEYS), lists), followUpSeconds };
  const call = {
    state: INITIAL_STATE,
    now: 0,
    wait: (seconds) => void (call.now += seconds * 1000),
    send(event) {
      const { state, actions } = step(call.state, event, call.now, settings);
      call.state = state;
      return actions.map(({ speakerId: _, ...action }) => Object.values(action).join(" ").trim());
    },
    /** Speaks for `seconds`, and the transcript comes `delay` seconds later. */
    say(id, text, { seconds = 1, delay = 0.6 } = {}) {
      call.wait(0.1);
      const beganAt = call.now;
      const atOnce = call.send({ kind: "speechBegan", speakerId: id });
      call.wait(seconds + delay);
      const heard = { speaker: { id, ...SPEAKERS[id] }, text, beganAt, endedAt: beganAt + seconds * 1000 };
      return [...atOnce, ...call.send({ kind: "transcript", ...heard, isAlone, isOverMusic })].join(" | ");
    },
    speak(text = "It is noon in Paris, and raining.", requestId = call.state.lastRequestId) {
      call.wait(2);
      call.send({ kind: "sentenceBegan", text, requestId });
    },
    finish(wasAnswered = true, requestId = call.state.lastRequestId) {
      call.wait(2);
      call.send({ kind: "playbackEnded" });
      call.send({ kind: "requestEnded", requestId, wasAnswered });
    },
  };
  return call;
}

/** Ann has asked, and Nova is in the middle of its answer. */
function speakingCall(options, answer) {
  const call = openCall(options);
  call.say("ann", "Hey Nova, what time is it?");
  call.speak(answer);
  return call;
}

function answeredCall(options, answer) {
  const call = speakingCall(options, answer);
  call.finish();
  return call;
}

Deno.test("what follows a wake phrase is a request, and other talk is only overheard", () => {
  const call = openCall();
  assert.equal(call.say("ann", "What time is it?"), "overheard What time is it?");
  assert.equal(call.say("ann", "Hey Nova, what time is it?"), "request 1 what time is it? wakePhrase");
  assert.equal(call.say("ann", " ... "), "");
  assert.equal(INITIAL_STATE.requests.length, 0);
});

Deno.test("after a wake phrase alone, Nova waits eight seconds for that speaker's request", () => {
  const call = openCall();
  assert.equal(call.say("ann", "Hey Nova."), "awaitRequest");
  assert.equal(call.say("bob", "Pass the salt."), "overheard Pass the salt.");
  assert.equal(call.say("ann", "Um..."), "overheard Um...");
  assert.equal(call.say("ann", "What time is it?"), "request 1 What time is it? wakePhrase");
  assert.equal(call.say("bob", "Hey Nova, uh"), "awaitRequest");
  call.wait(8);
  assert.equal(call.say("bob", "Where was I?"), "overheard Where was I?");
});

Deno.test("a request goes on after a short pause, for three pieces at most", () => {
  const call = openCall();
  call.say("ann", "Hey Nova, what is the weather");
  assert.equal(call.say("ann", "in Paris"), "request 2 in Paris continuation");
  assert.equal(call.say("ann", "tomorrow?"), "request 3 tomorrow? continuation");
  assert.equal(call.say("ann", "Anyway."), "overheard Anyway.");
  call.say("bob", "Hey Nova, what is a quark?");
  call.wait(2);
  assert.equal(call.say("bob", "It is slow."), "overheard It is slow.");
});

Deno.test("the owner alone needs no wake phrase, except from 'stop listening' to the next one", () => {
  const call = openCall({ isAlone: true });
  assert.equal(call.say("owner", "What time is it?"), "request 1 What time is it? ownerAlone");
  assert.equal(call.say("owner", "Stop listening."), "stopListening");
  call.finish();
  assert.equal(call.say("owner", "Good dog."), "overheard Good dog.");
  assert.equal(call.say("owner", "Go to sleep."), "overheard Go to sleep.");
  assert.equal(call.say("owner", "Hey Nova, is it late?"), "request 2 is it late? wakePhrase");
  call.finish();
  call.wait(60);
  assert.equal(call.say("owner", "And now?"), "request 3 And now? ownerAlone");
});

Deno.test("the follow-up window is timed from when speech began, not from when its transcript came", () => {
  const [inTime, late, early] = [answeredCall(), answeredCall(), speakingCall()];
  inTime.wait(4.8);
  assert.equal(inTime.say("bob", "And Rome?", { seconds: 10, delay: 20 }), "request 2 And Rome? followUp");
  late.wait(5);
  assert.equal(late.say("ann", "And Rome?"), "overheard And Rome?");
  const heard = { speaker: { id: "bob", ...SPEAKERS.bob }, text: "Nice hat.", beganAt: early.now, endedAt: early.now };
  early.finish();
  assert.deepEqual(early.send({ kind: "transcript", ...heard }), ["overheard Nice hat."]);
});

Deno.test("an answered follow-up re-arms the window, and one that Nova stayed quiet for does not", () => {
  const call = answeredCall();
  call.say("ann", "And Rome?");
  call.speak("Sunny.");
  call.finish();
  call.wait(4);
  assert.equal(call.say("ann", "Bob, your turn."), "request 3 Bob, your turn. followUp");
  assert.equal(call.say("ann", "Roll the dice."), "overheard Roll the dice.");
  call.finish(false);
  assert.equal(call.say("bob", "Six."), "overheard Six.");
});

Deno.test("with followUpSeconds at 0, nothing is a follow-up, though talking over still stops Nova", () => {
  assert.equal(answeredCall({ followUpSeconds: 0 }).say("ann", "And Rome?"), "overheard And Rome?");
  const said = speakingCall({ followUpSeconds: 0 }).say("ann", "And Rome?");
  assert.equal(said, "pause 1 | overheard And Rome?");
});

Deno.test("a cancel phrase drops the speaker's own request, and staff can drop anyone's by name", () => {
  const call = openCall();
  call.say("ann", "Hey Nova, write a poem.");
  assert.equal(call.say("bob", "Never mind."), "overheard Never mind.");
  assert.equal(call.say("bob", "Nova, never mind."), "cancel");
  assert.equal(call.say("owner", "Never mind."), "overheard Never mind.");
  assert.equal(call.say("ann", "Oh, never mind."), "cancel 1");
  call.finish();
  assert.equal(call.say("ann", "So."), "overheard So.");
  call.say("ann", "Hey Nova, write a song.");
  assert.equal(call.say("owner", "Nova, cancel that."), "cancel 2");
});

Deno.test("a cancel phrase also takes back a wake phrase, or the request that it ends", () => {
  const call = openCall();
  call.say("ann", "Hey Nova.");
  assert.equal(call.say("ann", "Never mind."), "cancel");
  assert.equal(call.say("ann", "Where was I?"), "overheard Where was I?");
  assert.equal(call.say("ann", "Hey Nova, what is the, oh, never mind."), "cancel");
  assert.match(call.say("ann", "Hey Nova, who made the album, Nevermind?"), /^request 1/);
});

Deno.test("the asker's talking over an answer stops it at once and is a follow-up, and nobody else's does", () => {
  const call = speakingCall();
  assert.equal(call.say("bob", "Nice hat."), "overheard Nice hat.");
  assert.equal(
    call.say("ann", "No, I meant Rome."),
    "pause 1 | request 2 No, I meant Rome. followUp",
  );
});

Deno.test("anyone can stop an answer by name, and Nova stays in the conversation", () => {
  const call = speakingCall();
  assert.equal(call.say("bob", "Stop!"), "overheard Stop!");
  assert.equal(call.say("guest", "Nova, stop speaking."), "stopSpeaking 1");
  assert.equal(call.say("ann", "Shorter."), "request 2 Shorter. followUp");

  const own = speakingCall();
  assert.equal(own.say("ann", "Stop.", { delay: 3 }), "pause 1 | stopSpeaking");
  own.wait(4);
  assert.equal(own.say("ann", "Shorter."), "request 2 Shorter. followUp");
});

Deno.test("'stop speaking' to a silent Nova opens no window", () => {
  const call = openCall();
  call.say("ann", "Nova, stop.");
  assert.equal(call.say("ann", "Anyway."), "overheard Anyway.");
});

Deno.test("'stop listening' closes the window, and the one that an answer under way would open", () => {
  const [answered, speaking] = [answeredCall(), speakingCall()];
  assert.equal(answered.say("bob", "Nova, stop listening."), "stopListening");
  assert.equal(answered.say("ann", "And Rome?"), "overheard And Rome?");
  speaking.say("bob", "Nova, stop listening.");
  speaking.finish();
  assert.equal(speaking.say("ann", "And Rome?"), "overheard And Rome?");
  assert.match(speaking.say("ann", "Hey Nova, and Rome?"), /^request 2/);
});

Deno.test("Nova leaves for anyone in the call, and its name is needed where the phrase has it", () => {
  const call = openCall();
  assert.equal(call.say("ann", "Go to sleep."), "overheard Go to sleep.");
  assert.equal(call.say("guest", "Nova, go to sleep."), "leave");
  assert.equal(answeredCall().say("ann", "Go to sleep."), "leave");
  assert.equal(answeredCall().say("owner", "Go to sleep."), "overheard Go to sleep.");
});

Deno.test("a leave phrase without Nova's name counts only if it is all that was said", () => {
  assert.equal(openCall().say("ann", "Leave the call."), "leave");
  assert.equal(openCall().say("ann", "I have to leave the call."), "overheard I have to leave the call.");
});

Deno.test("an answer goes on after the asker's 'mm-hm' or cough, which opens no window", () => {
  for (const sound of ["Mm-hm.", "Uh-huh", "Yeah, okay.", ""]) {
    const call = speakingCall();
    assert.equal(call.say("ann", sound), "pause 1 | resume 1");
    assert.equal(call.say("bob", "Nice hat."), "overheard Nice hat.");
  }
});

Deno.test("an answer stays stopped after a reply to its question, a long sound, or a stop phrase", () => {
  assert.equal(speakingCall({}, "Shall I go on?").say("ann", "Yeah."), "pause 1 | request 2 Yeah. followUp");
  assert.equal(speakingCall().say("ann", "", { seconds: 3 }), "pause 1");
  const call = speakingCall();
  call.say("ann", "Stop.");
  assert.equal(call.say("ann", "Mm-hm."), "overheard Mm-hm.");
});

Deno.test("someone who may not ask makes no request, by a wake phrase or as a follow-up", () => {
  const call = answeredCall();
  assert.equal(call.say("guest", "And Rome?"), "overheard And Rome?");
  assert.equal(call.say("guest", "Hey Nova, and Rome?"), "refuse");
});

Deno.test("only the person who was offered alternatives picks one, once, and after a minute only by name", () => {
  const call = openCall();
  assert.equal(call.say("owner", "B."), "overheard B.");
  call.send({ kind: "offered", speakerId: "owner", count: 2 });
  assert.equal(call.say("ann", "B."), "overheard B.");
  assert.equal(call.say("owner", "C."), "overheard C.");
  assert.equal(call.say("owner", "Bee."), "pick 1");
  assert.equal(call.say("owner", "A."), "overheard A.");
  call.send({ kind: "offered", speakerId: "owner", count: 2 });
  call.wait(60);
  assert.equal(call.say("owner", "The first one."), "overheard The first one.");
  assert.equal(call.say("owner", "Hey Nova, the first one."), "pick 0");
});

Deno.test("Nova's own voice neither wakes it, nor sends it away, nor is a follow-up", () => {
  const call = openCall({ isAlone: true });
  call.speak("I am transcribing. Say hey Nova, and ask. To end, say: Nova, go to sleep.", 0);
  assert.equal(call.say("owner", "Hey Nova, and ask."), "echo");
  assert.equal(call.say("owner", "Nova, go to sleep."), "echo");
  assert.equal(call.say("owner", "I am transcribing. Sail an over."), "echo");
  assert.equal(answeredCall().say("bob", "It is new in Paris and raining."), "echo");
});

Deno.test("the echo of a short remark is not the request that Nova waits for", () => {
  const call = openCall();
  call.say("ann", "Hey Nova.");
  call.send({ kind: "sentenceBegan", text: "Yes?" });
  call.wait(0.3);
  call.send({ kind: "playbackEnded" });
  assert.equal(call.say("ann", "Yes."), "echo");
  assert.equal(call.say("ann", "Is it late?"), "request 1 Is it late? wakePhrase");
});

Deno.test("once a speaker has echoed, only their own words stop an answer", () => {
  const call = speakingCall();
  assert.equal(call.say("ann", "It is"), "pause 1 | echo | resume 1");
  call.finish();
  call.wait(5);
  call.say("ann", "Hey Nova, again?");
  call.speak();
  assert.equal(call.say("ann", "It is noon in Paris."), "echo");
  assert.equal(call.say("ann", "Eat his noon in Paris, Andre."), "echo");
  assert.equal(call.say("ann", "Mm."), "");
  assert.equal(call.say("ann", "What about Rome?"), "stopSpeaking 2 | request 3 What about Rome? followUp");
  call.speak();
  assert.equal(call.say("ann", "It is noon in Paris. Nova, stop speaking."), "stopSpeaking 3");
});

Deno.test("an answer that repeats a few of Nova's words is no echo", () => {
  const call = answeredCall({}, "Would you like green tea or coffee?");
  assert.equal(call.say("ann", "Green tea."), "request 2 Green tea. followUp");
  const asked = speakingCall().say("bob", "Hey Nova, it is noon in Paris, and raining?");
  assert.equal(asked, "request 2 it is noon in Paris, and raining? wakePhrase");
});

Deno.test("a long call's state does not grow, and forgets whoever leaves", () => {
  const call = openCall();
  for (let round = 0; round < 40; round++) {
    call.say("ann", "Hey Nova, what time is it?");
    call.speak();
    call.finish();
    call.wait(100);
  }
  const { requests, windows, sentences } = call.state;
  assert.deepEqual([requests.length, windows.length <= 6, sentences.length], [0, true, 2]);
  call.say("bob", "Hey Nova.");
  call.send({ kind: "speakerLeft", speakerId: "bob" });
  assert.equal(call.say("bob", "I am back."), "overheard I am back.");
});

Deno.test("anyone can stop or skip the music, but talk about it does neither", () => {
  const meanings = {
    "Stop the music, please.": "controlMusic stop",
    "Nova, stop.": "controlMusic stop",
    "Hey Nova, stop playing.": "controlMusic stop",
    "Nova, skip.": "controlMusic skip",
    "Can you skip this song?": "controlMusic skip",
    "Nova, stop talking.": "stopSpeaking",
    "Stop.": "overheard Stop.",
    "Next!": "overheard Next!",
    "Don't stop the music!": "overheard Don't stop the music!",
  };
  for (const [text, meaning] of Object.entries(meanings)) {
    assert.equal(openCall({ isOverMusic: true }).say("guest", text), meaning, text);
  }
});

Deno.test('over music, "Nova, stop" ends an answer first, and the music when it is said again', () => {
  for (const [id, first] of [["ann", "pause 1 | stopSpeaking"], ["bob", "stopSpeaking 1"]]) {
    const call = speakingCall({ isOverMusic: true });
    assert.equal(call.say(id, "Nova, stop."), first);
    call.wait(1);
    assert.equal(call.say(id, "Nova, stop."), "controlMusic stop");
  }
});

Deno.test('a "stop" that comes just too late for an answer leaves the music alone', () => {
  assert.equal(answeredCall({ isOverMusic: true }).say("ann", "Stop."), "stopSpeaking");
});

Deno.test("stopping the music leaves an answer going", () => {
  assert.equal(speakingCall({ isOverMusic: true }).say("bob", "Stop the music."), "controlMusic stop");
  assert.equal(
    speakingCall({ isOverMusic: true }).say("ann", "Stop the music."),
    "pause 1 | controlMusic stop | resume 1",
  );
});

Deno.test("with no music, its phrases are ordinary words", () => {
  assert.equal(openCall().say("ann", "Nova, next."), "request 1 next. wakePhrase");
  assert.equal(openCall().say("ann", "Stop the music."), "overheard Stop the music.");
});

Deno.test("what the owner says alone over music may be singing, so Nova may stay quiet", () => {
  const call = openCall({ isAlone: true, isOverMusic: true });
  assert.equal(call.say("owner", "Rain on the roof"), "request 1 Rain on the roof followUp");
});
