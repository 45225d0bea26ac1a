// The service's JSON API. A refusal becomes an Error with its reason and its `status`.

import { byId, showProblem } from "./dom.js";
import { language, t } from "./language.js";
import { forEditors } from "./messages.js";
import { kept, visitor } from "./storage.js";

const MAX_BODY = 10_000_000;
const MAX_BATCH = 1000;
const PATIENCE_MS = 15_000;

async function send(path, options = {}) {
  const token = kept.get("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/projects${path}`, { ...options, headers }).catch(() => null);
  const isDown = !response || response.status === 502 || response.status === 504;
  showProblem(isDown ? t("The service does not answer. This page keeps trying.") : "", "connection");
  if (isDown) throw Object.assign(new Error(""), { status: 0 });
  if (response.ok) return response;
  const { status } = response;
  const { detail, standing } = await response.json().catch(() => ({}));
  if (status === 401) byId("login").hidden = false;
  const message = status === 401 ? "" : detail ? forEditors(detail) : t("The service failed ({status}).", { status });
  throw Object.assign(new Error(message), { status, standing });
}

const request = async (path, options) => (await send(path, options)).json();
const pathOf = (project, action) => `/${encodeURIComponent(project.id)}/${action}`;
const queryOf = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
/** For what the page repeats by itself, and must not wait for without end. */
const briefly = () => ({ signal: AbortSignal.timeout(PATIENCE_MS) });

function post(project, action, content, options) {
  const headers = { "Content-Type": "application/json" };
  return request(pathOf(project, action), { method: "POST", headers, body: JSON.stringify(content), ...options });
}

async function postFile(project, action, file, settings) {
  const body = file.size > MAX_BODY ? await new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).blob() : file;
  if (body.size > MAX_BODY) throw new Error(t("The file is too large. Split it into lists of at most 20,000 titles."));
  const query = queryOf({ name: file.name, ...settings });
  return request(`${pathOf(project, action)}?${query}`, { method: "POST", body });
}

/** A file may have many more columns than the model reads. */
const readBy = (project, fields) => Object.fromEntries(project.fields.map((name) => [name, fields[name]]));

export const listProjects = () => request("", briefly());
export const listLabels = (project) => request(pathOf(project, "taxonomy"));
export const searchLabels = (project, query) => request(pathOf(project, `labels?${queryOf({ query })}`), briefly());

export async function predict(project, fields) {
  return (await post(project, "predict", { documents: [readBy(project, fields)] })).predictions[0];
}

/** For each list of labels, its codes and the rule that it breaks, if any. */
export async function codesOf(project, labelSets) {
  if (!project.has_rules) return labelSets.map(() => ({}));
  const found = [];
  for (let start = 0; start < labelSets.length; start += MAX_BATCH) {
    found.push(...(await post(project, "codes", { label_sets: labelSets.slice(start, start + MAX_BATCH) })));
  }
  return found;
}

export const explain = (project, fields, label) => post(project, "explain", { document: readBy(project, fields), labels: [label] });

export const listLists = (project) => request(pathOf(project, "lists"), briefly());
export const addList = (project, file, precision, { columns, sheet }) => postFile(project, "lists", file, { precision, sheet, columns: JSON.stringify(columns) });
export const listColumns = (project, file, { sheet }) => postFile(project, "columns", file, { sheet });
export const chooseColumns = (project, id, settings) => post(project, `lists/${id}/columns`, settings, { method: "PUT" });
export const fetchAudit = (project, id, with_records) => request(pathOf(project, `lists/${id}/audit?${queryOf({ with_records })}`), briefly());
export const drawAudit = (project, id, size) => post(project, `lists/${id}/audit`, { size }, { method: "PUT" });
export const removeList = (project, id) => send(pathOf(project, `lists/${id}`), { method: "DELETE" });
export const fetchFile = (project, id, suffix) => send(pathOf(project, `lists/${id}/file?${queryOf({ suffix, language })}`));
export const fetchNews = (project, id, visit) => post(project, `lists/${id}/news`, visit, briefly());
export const adoptVerdicts = (project, id, labels, editor) => post(project, `lists/${id}/verdicts`, { labels, editor });
export const chooseLevel = (project, id, precision) => post(project, `lists/${id}/precision`, { precision }, { method: "PUT" });
export const settleConflict = (project, title, id, decision) => post(project, `titles/${title}/conflicts/${encodeURIComponent(id)}`, decision);

/** With its `audit`, and with `picks` if the model can learn from them. */
export async function openList(project, id) {
  const list = await request(pathOf(project, `lists/${id}`));
  const picks = project.has_pool && project.can_learn ? await request(pathOf(project, `lists/${id}/picks`)) : [];
  return { ...list, picks, audit: await fetchAudit(project, id) };
}

/** For a change as the outbox keeps it. */
export function recordVerdict({ project, title, key, labels, main, shown, editor, seen, after, undoes, browser = visitor.browser }) {
  const change = { change: key, labels, main, shown, editor, seen, after, undoes, browser };
  return post({ id: project }, `titles/${title}/verdict`, change, { method: "PUT", ...briefly() });
}

export const showLearning = (project) => request(pathOf(project, "learning"), briefly());
export const startLearning = (project) => post(project, "learning", {});
export const useModel = (project, id) => post(project, "learning/model", { id }, { method: "PUT" });
