const UNSEEN = /[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** White space, a file's byte order mark, and what shapes an emoji or joins the letters of a script. */
const ORDINARY = /\t|\r?\n|^\uFEFF|(?<=\p{Emoji})\uFE0F|(?<=[^\p{ASCII}\p{DI}]\uFE0F?)[\u200C\u200D]/uy;

/** Spells out the characters that a person cannot see and a program acts on, such as a line break inside a comment. */
export function revealed(text: string): string {
  return text.replace(UNSEEN, (character, index: number) => {
    ORDINARY.lastIndex = index;
    if (ORDINARY.test(text)) return character;
    return `<U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}
