// The search box for the taxonomy: a combobox with a list of matches.
// The browser completes what is being typed, and the service adds the labels that its name matcher finds.

import { searchLabels } from "./api.js";
import { announce, element, fill } from "./dom.js";
import { t } from "./language.js";

const MOST_MATCHES = 30;
const NEW = Symbol("a label that the taxonomy lacks");

/** `project()` and `candidates()` give the current ones. `onPick` gets an id, `onNew` a name, and `onLeave` takes the focus back. */
export function setUpSearch(input, list, { project, candidates, onPick, onNew, onLeave }) {
  const taxonomy = () => project().taxonomy;
  let matches = [];
  let active = 0;
  /** The request for the present query, until it is answered. */
  let asking;

  function option(id, place) {
    const properties = { id: `match-${place}`, role: "option", "aria-selected": place === active, onclick: () => pick(id) };
    if (id === NEW) return element("li", { ...properties, className: "new" }, t("Add “{name}” as a new label…", { name: input.value.trim() }));
    const notes = [taxonomy().code(id), taxonomy().trail(id)].filter(Boolean).join(" · ");
    return element("li", properties, taxonomy().get(id).name, " ", element("small", {}, notes));
  }

  function draw() {
    list.hidden = !input.value.trim();
    list.ariaBusy = Boolean(asking);
    input.ariaExpanded = !list.hidden;
    const nothing = element("li", { role: "option", "aria-disabled": true, className: "hint" }, asking ? t("Searching…") : t("No label matches."));
    fill(list, matches.every((id) => id === NEW) && nothing, matches.map(option));
    input.setAttribute("aria-activedescendant", matches[active] ? `match-${active}` : "");
    list.scrollIntoView({ block: "nearest" });
    list.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
  }

  function search() {
    const query = input.value.trim();
    matches = query ? taxonomy().search(query, MOST_MATCHES, candidates()) : [];
    active = matches.length ? 0 : -1; // Enter after a typing error adds nothing.
    asking = query && addNamed(query);
    draw();
  }

  /** Further matches come last, so that none moves under her hand. Only then is a new label offered. */
  async function addNamed(query) {
    const named = await searchLabels(project(), query).catch(() => []);
    if (query !== input.value.trim() || !asking) return;
    matches = [...new Set([...matches, ...named.filter((id) => taxonomy().labels.has(id))])];
    if (matches.length) active = Math.max(active, 0);
    else announce(t("No label matches."));
    if (!taxonomy().named(query)) matches.push(NEW);
    asking = null;
    draw();
  }

  function pick(id) {
    if (id === NEW) return onNew(input.value.trim());
    onPick(id);
    onLeave();
  }

  async function pickActive() {
    const query = input.value;
    if (!matches.length) await asking;
    if (query === input.value && matches[active]) pick(matches[active]);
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
    else if (event.key === "Enter") {
      event.preventDefault();
      pickActive();
    } else if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      draw();
    }
  });
}
