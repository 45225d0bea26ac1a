// The keyboard and the mouse at the desk, with guards against confirming a title that nobody has seen.

import { byId } from "./dom.js";

const DOUBLE_TAP_MS = 300;
const MAY_REPEAT = ["j", "k"];

let confirmClick;

// The second half of a double click would act on what the first one brought up.
// A double tap is not always counted as one, so after Confirm the time and the place tell it too.
function dropSecondClick(event) {
  const { detail, timeStamp, x, y, target } = event;
  const isSoon = confirmClick && timeStamp - confirmClick.timeStamp < DOUBLE_TAP_MS && Math.hypot(x - confirmClick.x, y - confirmClick.y) < 10;
  if (detail && (isSoon || (detail > 1 && (confirmClick || target.closest("#chosen, dialog button"))))) {
    event.stopPropagation();
    event.preventDefault();
  } else confirmClick = detail && target.closest("#confirm") && event;
}

/** `actions` holds a function for each key, by its name in lower case. */
export function setUpKeys(actions) {
  addEventListener("click", dropSecondClick, { capture: true });
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (!actions[key] || event.ctrlKey || event.metaKey || event.altKey) return;
    if (byId("desk").hidden || byId("file-view").hidden || document.querySelector("dialog[open]")) return;
    if (event.target.matches("select, input:not([type=checkbox])")) return;
    if (key === "enter" && event.target.matches("button, a, summary")) return;
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.includes(key)) actions[key]();
  });
}
