import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall, CommandOption, Reply } from "../../../api/command.ts";
import { withLines } from "../../../api/server_command.ts";
import { screenWords } from "../../../api/services/screen_words.ts";
import { whyNot } from "../settings/access.ts";
import { fieldsIn, readAnswer } from "./answers.ts";
import { ANY, LENGTHS, openTopics, readBrief } from "./brief.ts";
import { SONG_COMMAND, stepValue, summaryOf } from "./card.ts";
import type { Draft } from "./drafts.ts";
import { saidIn } from "./said.ts";
import type { Songwriting } from "./songwriting.ts";

const STEP = /^([\da-f-]{36}) (\w+) ?(.*)$/;
/** "Nova, song lyrics are hard to write" is chat. */
const DESCRIPTION =
  /^(?!.*\?$)(?:(?:about|an?|called)\s|.*\b(?:about|genre|mood|instruments|vocals|lyrics|length|title):)/is;
const OPTIONS: CommandOption[] = [
  { name: "about", description: "The song that you want, in your own words" },
  { name: "genre", description: "Such as jazz, or sea shanty" },
  { name: "mood", description: "Such as upbeat, or wistful" },
  { name: "instruments", description: "Such as piano and strings" },
  { name: "vocals", description: "Who sings, or: instrumental" },
  { name: "lyrics", description: "Your own words, with \\n for a new line" },
  { name: "length", description: "A clip of 30 seconds, or a whole song", choices: [...LENGTHS] },
  { name: "title", description: "What to call it" },
];

/** `/song` only ever asks. A song is made by the button, or the answer, that follows. */
export function songCommand(writing: Songwriting): Command {
  return {
    name: SONG_COMMAND,
    description: "Make a song, or a clip of 30 seconds",
    topic: "songs",
    surfaces: ["slash", "text"],
    level: "anyone",
    isListedFor: (person) => !whyNot(writing.context, person, "music"),
    isForEveryone: true,
    anywhere: true,
    typedAs: /^\/song(?:\s+([^]*))?$/i,
    argument: { name: "description", looksLike: DESCRIPTION, isFreeText: true },
    options: OPTIONS,
    // The core parses only the owner's typed commands.
    recognise({ written }) {
      const [isTyped, slash, value = ""] = /^(?:(\/)|nova\W+)song(?:\s+([^]*))?$/i.exec(written) ?? [];
      return isTyped && (slash || !value || DESCRIPTION.test(value)) ? value : undefined;
    },
    run(call) {
      const refusal = whyNot(writing.context, call.actor, "music");
      if (refusal) throw new UserError(refusal);
      const [, id, step = "", answer = ""] = STEP.exec(call.value) ?? [];
      return id ? takeStep(writing, call, id, step, answer) : begin(writing, call);
    },
  };
}

async function begin(writing: Songwriting, call: CommandCall): Promise<Reply> {
  const { context, drafts } = writing;
  const { actor, channelId, value, fields } = call;
  if (!channelId) throw new UserError("That needs a channel to post in.");
  if (/^(?:list|save|rename|delete|play|playlist|skip|stop)$/i.test(value.trim())) {
    throw new UserError(`That would be a song about one word. Did you mean \`songs ${value.trim().toLowerCase()}\`?`);
  }
  const given = readBrief(
    value ? fieldsIn(value) : { ...fields, lyrics: withLines(`${fields.lyrics ?? ""}`, { channelId }) },
  );
  await screenWords(context, call, SONG_COMMAND, Object.values(given).join("\n"));
  const open = drafts.of(actor.id, channelId);
  const goesOn = open && Object.keys(given).length > 0 && !(given.about && open.brief.about);
  const brief = { ...saidIn(given.about ?? ""), ...given };
  const draft = goesOn
    ? drafts.add(open, brief)
    : drafts.start({ userId: actor.id, channelId, brief, isOwnIdea: true });
  return ask(writing, call, draft);
}

async function takeStep(
  writing: Songwriting,
  call: CommandCall,
  id: string,
  step: string,
  answer: string,
): Promise<Reply> {
  const { drafts, starter } = writing;
  const draft = drafts.find((one) => one.id === id && one.channelId === call.channelId);
  if (!draft) throw new UserError("That song has been made or dropped, or I have restarted since. `/song` begins one.");
  if (draft.userId !== call.actor.id) throw new UserError(`That is <@${draft.userId}>'s song. \`/song\` begins yours.`);
  const isThis = (one: Draft): boolean => one === draft;
  if (step === "cancel") {
    drafts.drop(isThis);
    return { text: "Cancelled. I have made no song.", replacesPressed: true };
  }
  const answers = step === "rest"
    ? Object.fromEntries(openTopics(draft.brief).flatMap((topic) => topic === "length" ? [] : [[topic, ANY]]))
    : readBrief({ [step === "make" ? "length" : step]: answer });
  drafts.add(draft, answers);
  if (step !== "make" || openTopics(draft.brief).length > 0) {
    return { ...ask(writing, call, draft), replacesPressed: true };
  }

  // It is dropped first, so that a second press pays for nothing. A refusal puts it back.
  drafts.drop(isThis);
  const reply = await starter.fromCommand(draft.brief, call).catch((error) => {
    drafts.restore(draft);
    throw error;
  });
  return { ...reply, text: `${summaryOf(draft.brief)}\n${reply.text}`, replacesPressed: true };
}

function ask({ cardFor }: Songwriting, { actor }: CommandCall, draft: Draft): Reply {
  draft.askedIn = undefined;
  return {
    ...cardFor(draft, actor),
    readAnswer(text) {
      const step = readAnswer(text, draft.brief);
      return step && stepValue(draft, ...step);
    },
  };
}
