/** Cyrillic and Greek capitals, and the Latin ones that they look like. */
const LOOKALIKES = "АВЕКМНОРСТХУΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
const LATIN = "ABEKMHOPCTXYABEZHIKMNOPTYX";

/**
 * What a payment reference is compared by, so that one payment is the same however it is typed: without case, width,
 * accents, spaces, punctuation or leading zeros, and with the letter O as a zero. Empty if it has no letter or digit.
 */
export function referenceKey(reference: string): string {
  return reference.normalize("NFKD").toUpperCase()
    .replace(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\P{ASCII}/gu, (letter) => LATIN[LOOKALIKES.indexOf(letter)] ?? letter)
    .replaceAll("O", "0")
    .replace(/(?<!\d)0+(?=\d)/g, "");
}
