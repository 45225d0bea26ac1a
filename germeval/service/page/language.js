// The page in the browser's language. Texts are written in English, and german.js translates them.

import { GERMAN } from "./german.js";

export const language = navigator.languages.map((tag) => tag.slice(0, 2)).find((code) => code === "de" || code === "en") ?? "en";

export const count = (number) => number.toLocaleString(language);
export const percent = (share) => share.toLocaleString(language, { style: "percent", maximumFractionDigits: 1 });
export const wholePercent = (share) => share.toLocaleString(language, { style: "percent" });
export const moment = (time) => new Date(time).toLocaleString(navigator.language, { dateStyle: "medium", timeStyle: "short" });

/** `{name}` stands for one of the `values`, and `{name|title|titles}` for a number with its noun. */
export function t(text, values = {}) {
  const translated = language === "de" && Object.hasOwn(GERMAN, text) ? GERMAN[text] : text;
  return translated.replace(/\{(\w+)(?:\|([^|}]+)\|([^}]+))?\}/g, (_, name, one, several) => {
    const value = values[name];
    const shown = typeof value === "number" ? count(value) : value;
    return one ? `${shown} ${value === 1 ? one : several}` : shown;
  });
}

/** For the texts of index.html, before any of the user's are on the page. */
export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.body.querySelectorAll("*")) {
    for (const name of ["aria-label", "placeholder", "title"]) {
      if (node.hasAttribute(name)) node.setAttribute(name, t(node.getAttribute(name)));
    }
    for (const child of node.childNodes) {
      if (child.nodeType === Node.TEXT_NODE) child.data = child.data.replace(/\S(.*\S)?/, (text) => t(text));
    }
  }
}

const FIELDS = {
  body: t("Blurb"),
  title: t("Title"),
  subtitle: t("Subtitle"),
  authors: t("Authors"),
  isbn: t("ISBN"),
  published: t("Published"),
  id: t("Id"),
  labels: t("Labels"),
  main: t("Main subject"),
};

export const fieldName = (field) => FIELDS[field] ?? field[0].toUpperCase() + field.slice(1);
