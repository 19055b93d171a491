// Servers decorate their names, as in "📜・rules" or "𝐆𝐞𝐧𝐞𝐫𝐚𝐥 ┃ chat". People type only the words.

const EMOJI = /\p{Extended_Pictographic}|\p{Regional_Indicator}{2}|[\d#*]\ufe0f?\u20e3/gu;
/** Unicode calls these letters, but in a name they are bars and dots. */
const DIVIDERS = /[丨ㅣㆍᆞ〡ǀǁ]/g;
/** Small capitals need a table, because unlike other fancy alphabets they have no Unicode compatibility form. */
const SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";
const SMALL_CAPITAL = new RegExp(`[${SMALL_CAPITALS}]`, "g");
/** Matches a word. A number keeps its separators ("1.2" is not "12"), and a word its signs ("c++" is not "c#"). */
const WORD = /[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}]|(?<=\d)[^\p{L}\p{N}]+(?=\d))*[+#]*/gu;

/** A name's letters and digits in plain lower case, without emoji, punctuation, spaces or Latin accents. */
export function withoutDecoration(name: string): string {
  const plain = name.replace(EMOJI, " ").replace(DIVIDERS, " ")
    .replace(SMALL_CAPITAL, (letter) => String.fromCharCode(97 + SMALL_CAPITALS.indexOf(letter)))
    .normalize("NFKD").toLowerCase().replace(/(?<=[a-z])\p{M}+|\p{Variation_Selector}/gu, "");
  return (plain.match(WORD) ?? []).map((word) => word.replace(/[^\p{L}\p{N}\p{M}+#]+/gu, "-")).join("");
}

/** Whether two names match without decoration. An emoji that was typed must be there: "🔴 team" is not "🔵 team". */
export function sameBareName(name: string, typed: string): boolean {
  const wanted = withoutDecoration(typed);
  return wanted !== "" && withoutDecoration(name) === wanted && hasEmojiOf(name, typed);
}

export function containsName(name: string, part: string): boolean {
  const wanted = withoutDecoration(part);
  return wanted ? withoutDecoration(name).includes(wanted) : name.includes(part);
}

function hasEmojiOf(name: string, typed: string): boolean {
  return (typed.match(EMOJI) ?? []).every((emoji) => name.includes(emoji));
}
