// The list of titles beside the open one. It shows one page, since a file may hold thousands.

import { announce, byId, element, fill } from "./dom.js";
import { findTitles } from "./finder.js";
import { count, t } from "./language.js";

const PAGE = 50;

const box = byId("find");
/** `found` holds the titles that match the search, and is null while there is no search. */
let shown, found;

export const titleOf = ({ id, fields }) => fields.title ?? (fields.body ? `${fields.body.slice(0, 60)}…` : id);

function opener(key, position, properties, ...content) {
  const onclick = () => shown.onOpen(position);
  return element("button", { onclick, disabled: position === undefined, "data-key": key, ...properties }, ...content);
}

function item(position) {
  const { work, current } = shown;
  const names = work.labels(position).map((id) => work.project.taxonomy.get(id).name);
  const isChecked = work.isChecked(position);
  const button = opener(
    `title ${position}`,
    position,
    { "aria-current": position === current, className: isChecked ? "checked" : "", tabIndex: found || position === current ? 0 : -1 },
    element("span", {}, titleOf(work.documents[position])),
    found && element("small", {}, work.documents[position].fields.authors),
    element("small", {}, names.join(", ") || t("No label")),
    isChecked && element("span", { className: "visually-hidden" }, t("Checked")),
  );
  return element("li", {}, button);
}

function tabs() {
  const { work } = shown;
  const names = { picks: t("Picked"), queue: t("To check"), accepted: t("Accepted"), audit: t("Audit") };
  function button([tab, name]) {
    const positions = work.parts[tab];
    if (!positions.length && (tab === "picks" || tab === "audit")) return null;
    const first = work.firstUnchecked(positions) ?? positions[0];
    const n = tab === "accepted" ? positions.length : work.countLeft(positions);
    return opener(name, first, { "aria-pressed": tab === shown.tab, onclick: () => shown.onOpen(first, tab) }, name, " ", element("b", {}, count(n)));
  }
  return element("div", { className: "tabs" }, Object.entries(names).map(button));
}

function pages(list, start) {
  return element(
    "div",
    { className: "pages", hidden: list.length <= PAGE },
    opener("earlier", list[start - PAGE], { "aria-label": t("Previous page") }, "‹"),
    t("{first}–{last} of {all}", { first: start + 1, last: Math.min(start + PAGE, list.length), all: list.length }),
    opener("later", list[start + PAGE], { "aria-label": t("Next page") }, "›"),
  );
}

function describeMatches() {
  const n = found.length;
  return n > PAGE ? t("{n} titles match. These are the first {first}.", { n, first: PAGE }) : t("{n|title matches|titles match}.", { n });
}

function draw() {
  const list = found ?? shown.work.parts[shown.tab];
  const start = found ? 0 : Math.floor(list.indexOf(shown.current) / PAGE) * PAGE;
  const scrolled = byId("titles").querySelector("ol")?.scrollTop ?? 0;
  const items = element("ol", { start: start + 1 }, list.slice(start, start + PAGE).map(item));
  fill(byId("titles"), found ? [element("p", { className: "hint" }, describeMatches()), items] : [tabs(), items, pages(list, start)]);

  // scrollIntoView would move the whole page too.
  const { offsetTop = 0, offsetHeight = 0 } = items.querySelector('[aria-current="true"]')?.parentElement ?? {};
  items.scrollTop = Math.min(Math.max(scrolled, offsetTop + 2 * offsetHeight - items.clientHeight), offsetTop);
}

export function drawQueue(work, current, tab, onOpen) {
  shown = { work, current, tab, onOpen };
  draw();
}

export function clearTitleSearch() {
  [box.value, found] = ["", null];
}

box.addEventListener("input", () => {
  found = box.value.trim() ? findTitles(shown.work.documents, box.value) : null;
  draw();
  if (found) announce(describeMatches());
});
box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter" && found?.length) shown.onOpen(found[0]);
  else if (event.key === "Escape") {
    clearTitleSearch();
    shown.onOpen(shown.current);
  }
});
