// Starts the page, keeps it in step with the service, and switches between models and between the two views.

import { goTo, inAddress, putShelfBehindList, setAddress } from "./address.js";
import { listLabels, listProjects } from "./api.js";
import { refreshBlurbView, showBlurbView } from "./blurb.js";
import { byId, element, fill, report, showNotice, showProblem } from "./dom.js";
import { setUpLogin } from "./editor.js";
import { t, translatePage } from "./language.js";
import { sendTo } from "./saving.js";
import { acceptDrops, followAddress, refreshFileView, showFileView } from "./shelf.js";
import { Taxonomy } from "./taxonomy.js";

const PAUSE_MS = 1500;

const tabs = document.querySelectorAll(".masthead nav a");
let shown;
let latestRound = 0;
let timer;

function showView(name = location.hash === "#file" || (!location.hash && inAddress("list")) ? "file" : "blurb") {
  history.replaceState(history.state, "", `#${name}`);
  for (const tab of tabs) {
    const isShown = tab.hash === `#${name}`;
    tab.ariaCurrent = isShown ? "page" : null;
    byId(`${tab.hash.slice(1)}-view`).hidden = !isShown || !shown;
  }
}

/** Without a project, nothing is shown: least of all the labels of another model. */
function showProject(project) {
  shown = project;
  showView();
  showFileView(project);
  showBlurbView(project);
}

async function catchUp(isCurrent) {
  const projects = await listProjects();
  const wanted = projects.find(({ id }) => id === inAddress("model")) ?? projects[0];
  const ids = projects.map(({ id }) => id);
  if (String(ids) !== String([...byId("project").options].map(({ value }) => value))) {
    fill(byId("project"), ids.map((id) => element("option", { value: id }, id)));
  }
  const isSame = wanted.id === shown?.id && wanted.version === shown.version;
  wanted.taxonomy = isSame ? shown.taxonomy : new Taxonomy(await listLabels(wanted));
  if (!isCurrent()) return;
  if (isSame) Object.assign(shown, wanted);
  else {
    if (wanted.id === shown?.id) showNotice(t("The model has changed. In an open list, its suggestions appear from the next title on."));
    byId("project").value = wanted.id;
    setAddress({ model: wanted.id });
    showProject(wanted);
  }
  refreshBlurbView();
  await sendTo(projects);
  if (isCurrent() && location.hash === "#file") await refreshFileView();
}

async function refresh() {
  const round = ++latestRound;
  clearTimeout(timer);
  const problem = await catchUp(() => round === latestRound).then(() => "", (error) => error.message);
  if (round !== latestRound) return;
  showProblem(problem, "refresh");
  timer = setTimeout(refresh, PAUSE_MS);
}

function openView(name) {
  showProblem("");
  showNotice("");
  showView(name);
  refresh();
}

translatePage();
acceptDrops(openView);
addEventListener("unhandledrejection", (event) => {
  if (event.reason.status !== undefined) event.preventDefault();
  report(event.reason);
});
addEventListener("popstate", () => {
  if (inAddress("model") !== shown?.id) showProject(null);
  else followAddress();
  openView();
});
for (const tab of tabs) {
  tab.addEventListener("click", (event) => {
    event.preventDefault();
    openView(tab.hash.slice(1));
    byId(tab.hash === "#file" ? "book-title" : "blurb-body").focus();
  });
}
byId("project").addEventListener("change", ({ target }) => {
  goTo({ model: target.value, list: null });
  showProject(null);
  openView();
});

setUpLogin(refresh);
putShelfBehindList();
showView();
refresh();
