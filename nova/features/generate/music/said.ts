// Finds what a description has said already, so that a command does not ask it again. A model does this by itself.
import type { Brief } from "./brief.ts";

const anyOf = (words: string): RegExp => new RegExp(String.raw`(?<![\p{L}\p{N}])(?:${words})(?![\p{L}\p{N}])`, "giu");

const GENRES = anyOf(
  "[kj]-?pop|pop|rock|punk|metal|grunge|indie|jazz|swing|blues|soul|funk|disco|r&b|rnb|hip[- ]?hop|rap|trap|reggae|" +
    "reggaeton|ska|salsa|tango|samba|bossa nova|country|bluegrass|folk|gospel|classical|orchestral|opera|cinematic|" +
    "ambient|lo-?fi|electronic|edm|techno|house|trance|dubstep|drum (?:and|&|n) bass|dnb|synthwave|chiptune|8-?bit|" +
    "afrobeats?|polka|waltz|ballad|lullaby|(?:sea )?shanty",
);
const MOODS = anyOf(
  "happy|cheerful|joyful|upbeat|uplifting|hopeful|energetic|epic|triumphant|dramatic|sad|melanchol(?:y|ic)|nostalgic|" +
    "bittersweet|calm|chill|relax(?:ed|ing)|mellow|peaceful|gentle|dreamy|co[sz]y|romantic|dark|moody|spooky|creepy|" +
    "angry|aggressive|tense|funny|silly|playful|festive",
);
const INSTRUMENTS = anyOf(
  "pianos?|(?:(?:acoustic|electric|bass) )?guitars?|bass|drums|percussion|synth(?:esi[sz]er)?s?|strings|violins?|" +
    "fiddles?|cellos?|harps?|flutes?|clarinets?|sax(?:ophone)?s?|trumpets?|brass|horns|organ|accordion|harmonica|" +
    "banjo|ukulele|bagpipes|orchestra|(?:full )?band|a cappella",
);
const INSTRUMENTAL = anyOf("instrumental|(?:no|without) (?:any )?(?:vocals?|singing|lyrics|words)");
const VOCALS = anyOf(
  "(?:fe)?male (?:vocals?|vocalist|voice|singer)|sung by an? \\p{L}+|(?:wo)?man singing|duet|choir|with vocals",
);
const CLIP = anyOf("clip|jingle|snippet|30[- ]?s(?:ec(?:ond)?s?)?");
const WHOLE = anyOf("(?:full|whole|complete|entire)(?:[- ]length)?(?: \\S+){0,2}? (?:song|track)|full[- ]length");

/** In "a song about my house", "house" is no genre. */
const SUBJECT = /\b(?:about|for|called|named)\b.*?(?=[,.;\n]|\bwith\b|$)/gi;
/** "No drums" leaves open which instruments there are. */
const UNWANTED = /\b(?:no|not|without)(?: (?:too|any|an?))? \S+/gi;

export function saidIn(description: string): Brief {
  const style = description.replace(SUBJECT, " ");
  const wanted = style.replace(UNWANTED, " ");
  const found = (pattern: RegExp, text = wanted): string | undefined =>
    [...new Set(text.toLowerCase().match(pattern))].join(", ") || undefined;
  const [isClip, isWhole] = [found(CLIP), found(WHOLE)];
  const said: Brief = {
    genre: found(GENRES),
    mood: found(MOODS),
    instruments: found(INSTRUMENTS, wanted.replace(GENRES, " ")),
    vocals: found(INSTRUMENTAL, description) ? "instrumental" : found(VOCALS),
    length: isClip && !isWhole ? "clip" : isWhole && !isClip ? "song" : undefined,
  };
  return Object.fromEntries(Object.entries(said).filter(([, answer]) => answer));
}
