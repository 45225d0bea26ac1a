// The search box for the taxonomy: a combobox with a list of matches.

import { announce, element, fill } from "./dom.js";

const MOST_MATCHES = 30;

/** `taxonomy()` gives the current one. `onPick` gets an id, and `onLeave` takes the focus back. */
export function setUpSearch(input, list, { taxonomy, onPick, onLeave }) {
  let matches = [];
  let active = 0;

  function option(id, place) {
    const notes = [taxonomy().code(id), taxonomy().trail(id)].filter(Boolean).join(" · ");
    const properties = { id: `match-${place}`, role: "option", "aria-selected": place === active, onclick: () => pick(id) };
    return element("li", properties, taxonomy().get(id).name, " ", element("small", {}, notes));
  }

  function draw() {
    list.hidden = !input.value.trim();
    input.ariaExpanded = !list.hidden;
    const nothing = element("li", { role: "option", "aria-disabled": true, className: "hint" }, "No label matches.");
    fill(list, matches.length ? matches.map(option) : nothing);
    input.setAttribute("aria-activedescendant", matches.length ? `match-${active}` : "");
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function search() {
    matches = taxonomy().search(input.value, MOST_MATCHES);
    active = 0;
    draw();
    if (!list.hidden && !matches.length) announce("No label matches.");
  }

  function pick(id) {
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
    else if (event.key === "Enter" && matches.length) pick(matches[active]);
    else if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      draw();
    }
  });
}
