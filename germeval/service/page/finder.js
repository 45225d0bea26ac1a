// The search for a title in the open list, by its title, its authors, its ISBN or its id.

import { fold } from "./spelling.js";

/** An ISBN is typed with or without hyphens, and an apostrophe in several ways. */
const plain = (text) => fold(text).replace(/[^\p{L}\p{N}\s]/gu, "");

const searched = new WeakMap();

function textsOf(documents) {
  if (!searched.has(documents)) {
    const textOf = ({ id, is_numbered, fields }) => [fields.title ?? fields.body?.slice(0, 60), fields.subtitle, fields.authors, fields.isbn, is_numbered ? "" : id];
    searched.set(documents, documents.map((document) => plain(textOf(document).join("\n"))));
  }
  return searched.get(documents);
}

/** The positions of the documents that hold every word. Those whose title starts with the query are first. */
export function findTitles(documents, query) {
  const phrase = plain(query).trim();
  // The list holds an ISBN-10 as an ISBN-13, which has another check digit.
  const words = phrase.split(/\s+/).map((word) => word.replace(/^(\d{9})[\dx]$/, "$1"));
  const texts = textsOf(documents);
  const found = [...texts.keys()].filter((position) => words.every((word) => texts[position].includes(word)));
  return found.sort((a, b) => texts[b].startsWith(phrase) - texts[a].startsWith(phrase));
}
