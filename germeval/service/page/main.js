// Starts the page, and switches between models and between the two views. The address holds both choices.

import { listLabels, listProjects } from "./api.js";
import { showBlurbView } from "./blurb.js";
import { byId, element, fill, showProblem } from "./dom.js";
import { acceptDrops, showFileView } from "./shelf.js";
import { Taxonomy } from "./taxonomy.js";

const tabs = document.querySelectorAll(".masthead nav a");

function showView(name) {
  history.replaceState(history.state, "", `#${name}`);
  for (const tab of tabs) {
    const isShown = tab.hash === `#${name}`;
    tab.ariaCurrent = isShown ? "page" : null;
    byId(`${tab.hash.slice(1)}-view`).hidden = !isShown;
  }
}

async function showProject(project) {
  project.taxonomy ??= new Taxonomy(await listLabels(project));
  byId("project").value = project.id;
  history.replaceState(history.state, "", `?${new URLSearchParams({ model: project.id })}${location.hash}`);
  showBlurbView(project);
  showView(location.hash === "#file" ? "file" : "blurb");
  await showFileView(project);
}

acceptDrops(showView);
addEventListener("unhandledrejection", (event) => showProblem(event.reason.message));
for (const tab of tabs) {
  tab.addEventListener("click", (event) => {
    event.preventDefault();
    showView(tab.hash.slice(1));
    byId(tab.hash === "#file" ? "book-title" : "blurb-body").focus();
  });
}

try {
  const projects = await listProjects();
  const named = (id) => projects.find((project) => project.id === id) ?? projects[0];
  fill(byId("project"), projects.map(({ id }) => element("option", { value: id }, id)));
  byId("project").addEventListener("change", ({ target }) => showProject(named(target.value)));
  await showProject(named(new URLSearchParams(location.search).get("model")));
} catch (error) {
  showProblem(error.message);
}
