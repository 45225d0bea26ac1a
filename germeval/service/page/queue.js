// The list of titles beside the open one. It shows one page, since a file may hold thousands.

import { count, element, fill } from "./dom.js";

const PAGE = 50;

export const titleOf = ({ id, fields }) => fields.title ?? (fields.body ? `${fields.body.slice(0, 60)}…` : id);

export function drawQueue(node, work, current, onOpen) {
  const list = work.listOf(current);
  const start = Math.floor(list.indexOf(current) / PAGE) * PAGE;

  function opener(key, position, properties, ...content) {
    const onclick = () => onOpen(position);
    return element("button", { onclick, disabled: position === undefined, "data-key": key, ...properties }, ...content);
  }

  function tab(name, positions) {
    const first = positions.find((position) => !work.isChecked(position)) ?? positions[0];
    return opener(name, first, { "aria-pressed": positions === list }, name, " ", element("b", {}, count(positions.length)));
  }

  function item(position) {
    const names = work.labels(position).map((id) => work.project.taxonomy.get(id).name);
    const isChecked = work.isChecked(position);
    const button = opener(
      `title ${position}`,
      position,
      { "aria-current": position === current, className: isChecked ? "checked" : "", tabIndex: position === current ? 0 : -1 },
      element("span", {}, titleOf(work.documents[position])),
      element("small", {}, names.join(", ") || "No label"),
      isChecked && element("span", { className: "visually-hidden" }, "checked"),
    );
    return element("li", {}, button);
  }

  const scrolled = node.querySelector("ol")?.scrollTop ?? 0;
  const items = element("ol", { start: start + 1 }, list.slice(start, start + PAGE).map(item));
  const pages = element(
    "div",
    { className: "pages", hidden: list.length <= PAGE },
    opener("earlier", list[start - PAGE], { "aria-label": "Previous page" }, "‹"),
    `${count(start + 1)}–${count(Math.min(start + PAGE, list.length))} of ${count(list.length)}`,
    opener("later", list[start + PAGE], { "aria-label": "Next page" }, "›"),
  );
  fill(node, element("div", { className: "tabs" }, tab("To check", work.queue), tab("Accepted", work.accepted)), items, pages);

  // scrollIntoView would move the whole page too.
  const { offsetTop, offsetHeight } = items.querySelector('[aria-current="true"]').parentElement;
  items.scrollTop = Math.min(Math.max(scrolled, offsetTop + 2 * offsetHeight - items.clientHeight), offsetTop);
}
