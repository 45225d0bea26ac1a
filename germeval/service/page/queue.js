// The list of titles beside the open one. It shows one page, since a file may hold thousands.

import { element, fill } from "./dom.js";
import { count, t } from "./language.js";

const PAGE = 50;

export const titleOf = ({ id, fields }) => fields.title ?? (fields.body ? `${fields.body.slice(0, 60)}…` : id);

/** `left` is the number of titles that are still to be checked. */
export function drawQueue(node, work, current, left, onOpen) {
  const list = work.listOf(current);
  const start = Math.floor(list.indexOf(current) / PAGE) * PAGE;

  function opener(key, position, properties, ...content) {
    const onclick = () => onOpen(position);
    return element("button", { onclick, disabled: position === undefined, "data-key": key, ...properties }, ...content);
  }

  function tab(name, positions, n) {
    const first = work.firstUnchecked(positions) ?? positions[0];
    return opener(name, first, { "aria-pressed": positions === list }, name, " ", element("b", {}, count(n)));
  }

  function item(position) {
    const names = work.labels(position).map((id) => work.project.taxonomy.get(id).name);
    const isChecked = work.isChecked(position);
    const button = opener(
      `title ${position}`,
      position,
      { "aria-current": position === current, className: isChecked ? "checked" : "", tabIndex: position === current ? 0 : -1 },
      element("span", {}, titleOf(work.documents[position])),
      element("small", {}, names.join(", ") || t("No label")),
      isChecked && element("span", { className: "visually-hidden" }, t("Checked")),
    );
    return element("li", {}, button);
  }

  const scrolled = node.querySelector("ol")?.scrollTop ?? 0;
  const items = element("ol", { start: start + 1 }, list.slice(start, start + PAGE).map(item));
  const pages = element(
    "div",
    { className: "pages", hidden: list.length <= PAGE },
    opener("earlier", list[start - PAGE], { "aria-label": t("Previous page") }, "‹"),
    t("{first}–{last} of {all}", { first: start + 1, last: Math.min(start + PAGE, list.length), all: list.length }),
    opener("later", list[start + PAGE], { "aria-label": t("Next page") }, "›"),
  );
  fill(node, element("div", { className: "tabs" }, tab(t("To check"), work.queue, left), tab(t("Accepted"), work.accepted, work.accepted.length)), items, pages);

  // scrollIntoView would move the whole page too.
  const { offsetTop, offsetHeight } = items.querySelector('[aria-current="true"]').parentElement;
  items.scrollTop = Math.min(Math.max(scrolled, offsetTop + 2 * offsetHeight - items.clientHeight), offsetTop);
}
