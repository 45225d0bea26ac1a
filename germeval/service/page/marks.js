// A text with the words marked that speak for and against a label.

import { element } from "./dom.js";

/** The nodes for `text`. `words` have a `text` and a `weight`. */
export function markWords(text, words) {
  const weights = new Map(words.map((word) => [word.text.toLowerCase(), word.weight]));
  const marked = document.createDocumentFragment();
  let end = 0;
  for (const { 0: word, index } of text.matchAll(/[\p{L}\p{M}\p{N}\u00ad]+/gu)) {
    const weight = weights.get(word.replaceAll("\u00ad", "").normalize().toLowerCase());
    if (!weight) continue;
    marked.append(text.slice(end, index), element("mark", { className: weight > 0 ? "for" : "against" }, word));
    end = index + word.length;
  }
  marked.append(text.slice(end));
  return marked;
}
