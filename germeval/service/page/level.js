// A list's level: the share of labels that must be right among the titles that are accepted unchecked.

import { byId } from "./dom.js";
import { percent, t } from "./language.js";
import { kept } from "./storage.js";

const LEVELS = [0.95, 0.9, 0.8, 1];
const USUAL = 0.9;

const describeLevel = (level) => (level === 1 ? t("never: I check them all") : t("so that {share} of their labels are right", { share: percent(level) }));

/** A list that was stored through the API may have any level. */
export function showLevel(select, level) {
  select.replaceChildren(...[...new Set([...LEVELS, level])].map((each) => new Option(describeLevel(each), each)));
  select.value = level;
}

/** The level for the next file, which outlasts a reload. */
export const levelForNewList = () => Number(byId("precision").value);

showLevel(byId("precision"), kept.get("level") ?? USUAL);
byId("precision").addEventListener("change", () => kept.set("level", levelForNewList()));
