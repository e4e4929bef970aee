// Shows a memory's own words.

import { el } from "./dom.js";

const HAN = /\p{Script=Han}/u;
const KANA = /[\p{Script=Hiragana}\p{Script=Katakana}]/u;

/** Any of the `terms` in it are marked. */
export function words(text, terms = []) {
  // Without a language, a browser may draw Chinese with Japanese glyphs.
  const lang = HAN.test(text) && !KANA.test(text) ? "zh" : null;
  return el("p", { class: "words", dir: "auto", lang }, marked(text, terms));
}

export function marked(text, terms) {
  if (terms.length === 0) return text;
  const literals = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = text.split(new RegExp(`(${literals.join("|")})`, "i"));
  return pieces.map((piece, at) => (at % 2 ? el("mark", {}, piece) : piece));
}
