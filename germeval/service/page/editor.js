// Who is at the page: her name, and the token that lets her in.

import { inAddress, setAddress } from "./address.js";
import { byId } from "./dom.js";
import { kept } from "./storage.js";

export const editorName = () => kept.get("editor") ?? "";

/** The shelf always shows the name. A list asks for it until she has answered, even with nothing. */
export function showName(part) {
  byId("editor").value = editorName();
  byId("name").hidden = !(part === "shelf" || (part === "desk" && kept.get("editor") === undefined));
  byId("name-done").hidden = part !== "desk";
}

byId("editor").addEventListener("input", ({ target }) => kept.set("editor", target.value.trim()));
byId("name").addEventListener("submit", (event) => {
  event.preventDefault();
  kept.set("editor", editorName());
  if (byId("desk").hidden) return;
  byId("name").hidden = true;
  byId("book-title").focus({ preventScroll: true });
});

/** She may paste the token, or the whole line that the service printed. */
function tokenIn(text) {
  const inLink = text.match(/[?&]token=[^\s&#]+/)?.[0];
  return (inLink ? new URLSearchParams(inLink).get("token") : text).replace(/[^!-~]/g, "");
}

/** `retry` asks the service again, which hides the form if the token is right. */
export function setUpLogin(retry) {
  if (inAddress("token")) kept.set("token", tokenIn(location.search));
  setAddress({ token: null });
  byId("login").addEventListener("submit", async (event) => {
    event.preventDefault();
    kept.set("token", tokenIn(byId("token").value));
    await retry();
    byId("wrong-token").hidden = byId("login").hidden;
  });
}
