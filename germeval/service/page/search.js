// The search box for the taxonomy: a combobox with a list of matches.

import { announce, element, fill } from "./dom.js";
import { t } from "./language.js";

const MOST_MATCHES = 30;
const NEW = Symbol("a label that the taxonomy lacks");

/** `taxonomy()` gives the current one. `onPick` gets an id, `onNew` a name, and `onLeave` takes the focus back. */
export function setUpSearch(input, list, { taxonomy, onPick, onNew, onLeave }) {
  let matches = [];
  let active = 0;

  function option(id, place) {
    const properties = { id: `match-${place}`, role: "option", "aria-selected": place === active, onclick: () => pick(id) };
    if (id === NEW) return element("li", { ...properties, className: "new" }, t("Add “{name}” as a new label…", { name: input.value.trim() }));
    const notes = [taxonomy().code(id), taxonomy().trail(id)].filter(Boolean).join(" · ");
    return element("li", properties, taxonomy().get(id).name, " ", element("small", {}, notes));
  }

  function draw() {
    list.hidden = !input.value.trim();
    input.ariaExpanded = !list.hidden;
    const nothing = element("li", { role: "option", "aria-disabled": true, className: "hint" }, t("No label matches."));
    fill(list, matches.every((id) => id === NEW) && nothing, matches.map(option));
    input.setAttribute("aria-activedescendant", matches[active] ? `match-${active}` : "");
    list.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
  }

  function search() {
    const query = input.value.trim();
    const found = query ? taxonomy().search(query, MOST_MATCHES) : [];
    matches = query && !taxonomy().named(query) ? [...found, NEW] : found;
    active = found.length ? 0 : -1; // Enter after a slip of the hand adds nothing.
    draw();
    if (!list.hidden && !found.length) announce(t("No label matches."));
  }

  function pick(id) {
    if (id === NEW) return onNew(input.value.trim());
    onPick(id);
    onLeave();
  }

  input.addEventListener("input", search);
  input.addEventListener("blur", () => {
    if (!document.hasFocus()) return; // A look at another window keeps the query.
    input.value = "";
    search();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays in the box.
  input.addEventListener("keydown", (event) => {
    event.stopPropagation(); // Letters are no shortcuts here.
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") onLeave();
    else if (event.key === "Enter" && matches[active]) {
      event.preventDefault();
      pick(matches[active]);
    } else if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      draw();
    }
  });
}
