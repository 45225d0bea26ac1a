// The service's JSON API. A refusal becomes an Error with its reason.

async function request(path, options) {
  const response = await fetch(`api/projects${path}`, options).catch(() => {
    throw new Error("The service does not answer. Check that germeval serve is still running.");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service failed (${response.status}).`);
}

const pathOf = (project, action) => `/${encodeURIComponent(project.id)}/${action}`;

function post(project, action, content) {
  const headers = { "Content-Type": "application/json" };
  return request(pathOf(project, action), { method: "POST", headers, body: JSON.stringify(content) });
}

/** A file may have many more columns than the model reads. */
const readBy = (project, fields) => Object.fromEntries(project.fields.map((name) => [name, fields[name]]));

export const listProjects = () => request("");

export const listLabels = (project) => request(pathOf(project, "taxonomy"));

export async function predict(project, fields) {
  return (await post(project, "predict", { documents: [readBy(project, fields)] })).predictions[0];
}

const MAX_BATCH = 1000;

/** For each list of labels, its codes and the rule that it breaks, if any. */
export async function codesOf(project, labelSets) {
  if (!project.has_rules) return labelSets.map(() => ({}));
  const found = [];
  for (let start = 0; start < labelSets.length; start += MAX_BATCH) {
    found.push(...(await post(project, "codes", { label_sets: labelSets.slice(start, start + MAX_BATCH) })));
  }
  return found;
}

export function explain(project, fields, label) {
  return post(project, "explain", { document: readBy(project, fields), labels: [label] });
}

export function labelFile(project, file, settings) {
  const query = new URLSearchParams({ name: file.name, ...settings });
  return request(`${pathOf(project, "file")}?${query}`, { method: "POST", body: file });
}
