// Invented texts that show how an embedding model scores texts that belong together, and texts that do not.

/** Sent with every request. If its vector changes, the service has another model, whatever that is called. */
export const PROBE = "The ferry leaves at noon.";

/** Each question is answered by its own exchange, and by no other. The subjects are ones that few people talk about. */
export const SAMPLES: { question: string; exchange: string }[] = [
  ["How many hives do I have?", "We added a third hive to the apiary on Saturday\nCheck that the bees have a queen."],
  ["Who tunes the organ?", "A man from the cathedral looks after our pipe organ\nTwice a year is usual."],
  ["Where is my canoe stored?", "I keep the canoe in my uncle's boathouse over winter\nTurn it upside down."],
  ["What did the telescope cost?", "Paid 340 for a used telescope!\nA fair price. Start with Saturn."],
  ["Which stamp is missing?", "My album lacks only the blue airmail stamp of 1934\nAuctions list it now and then."],
  ["When is the archery contest?", "The club's archery tournament was moved to the 14th\nNoted: the 14th."],
  ["How do I stop a loom from jamming?", "Why does the shuttle stick in my loom?\nThe warp is too slack."],
  ["What was wrong with the tractor?", "The tractor wouldn't start, it was the fuel pump\nGood that you found it."],
  ["Why do glaciers look blue?", "What gives a glacier its colour?\nDense ice absorbs red light."],
  ["What did we decide about the mural?", "ok, the committee chose herons for the mural\nThen order the scaffold."],
  ["Write a toast for the regatta", "I have to say a few words at the regatta dinner\nThank the crews, and be brief."],
  ["Explain how a sundial works", "How does a sundial tell the time?\nIts shadow moves along marked hours."],
  ["Is my parrot talking yet?", "Our parrot said his first word today\nRepeat it often, and he will learn more."],
  ["How do I compile Fortran?", "What builds a Fortran file?\nRun gfortran with the file's name."],
  ["Who taught me to juggle?", "My cousin showed me how to juggle when I was nine\nIt is never forgotten."],
  ["What size is my fencing mask?", "The medium fencing mask fits, the small was too tight\nNoted: medium."],
].map(([question = "", exchange = ""]) => ({ question, exchange }));

/**
 * Exchanges with no subject. A model may find two texts alike only because both are small talk, or are in a language
 * that it does not know.
 */
export const SMALL_TALK: string[] = [
  "hello\nHello! How can I help?",
  "thank you\nYou are welcome.",
  "okay, sounds good\nGreat.",
  "Can you do that again, differently?\nOf course. Here is another version.",
  "你好，这个是什么意思？\n好的，我来说明一下。",
  "これは何ですか\nはい、説明しますね。",
  "안녕하세요, 이게 뭐예요?\n네, 설명해 드릴게요.",
  "Привет, что это такое?\nСейчас объясню.",
  "مرحبا، ما هذا؟\nسأشرح لك الآن.",
  "Hola, ¿qué es esto?\nAhora te lo explico.",
  "Bonjour, qu'est-ce que c'est ?\nJe vais te l'expliquer.",
  "Hallo, was ist das?\nIch erkläre es dir gleich.",
];
