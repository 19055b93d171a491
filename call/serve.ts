import { Connection } from "./connection.ts";
import { Hearing } from "./hearing.ts";
import type { FromCall, ServeCall, ToCall } from "./messages.ts";
import { Mixer } from "./mixer.ts";
import { MusicQueue } from "./music_queue.ts";
import { Player } from "./player.ts";
import { SpeechQueue } from "./speech_queue.ts";

/** Holds one call, from its `join` until it is left or lost. */
export const serveCall: ServeCall = (send) => {
  let hasJoined = false;
  let receive: ((message: ToCall) => void) | undefined;
  return (message) => {
    if (receive) receive(message);
    else if (message.type === "play" || message.type === "playMusic") {
      send({ type: "played", id: message.id, outcome: "refused", playedMs: 0, durationMs: 0 });
    } else if (message.type === "join" && !hasJoined) {
      hasJoined = true;
      receive = join(message, send, () => receive = undefined);
    }
  };
};

function join(
  request: Extract<ToCall, { type: "join" }>,
  send: (message: FromCall) => void,
  onEnd: () => void,
): (message: ToCall) => void {
  const connection = new Connection(request, send, () => {
    onEnd();
    hearing.close();
    player.close();
  });
  const hearing = new Hearing(connection.voice, request.silenceMs, send);
  const [speech, music] = [new SpeechQueue(send), new MusicQueue(send)];
  const player = new Player(new Mixer(speech, music), {
    canBeHeard: () => connection.canBeHeard,
    sendFrame: (opus) => connection.voice.playOpusPacket(opus),
    endSpeaking: () => connection.voice.setSpeaking(false),
  });
  hearing.ignore([request.botId, ...request.ignored], request.known);
  return (message) => {
    switch (message.type) {
      case "voiceState":
        return connection.updateState(message.data);
      case "voiceServer":
        return connection.updateServer(message.data);
      case "ignore":
        return hearing.ignore([request.botId, ...message.userIds], message.known);
      case "play":
        speech.add(message);
        return player.start();
      case "stop":
        return speech.stop();
      case "playMusic":
        music.add(message);
        return player.start();
      case "stopMusic":
        return music.stop();
      case "leave":
        return connection.leave();
    }
  };
}
