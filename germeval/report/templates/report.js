// Children before their parents, so that a parent knows whether anything below it matched.
const nodes = [...document.querySelectorAll(".tree .node")].reverse();
const names = nodes.map((node) => node.querySelector(".name").textContent.toLowerCase());

document.querySelector("#taxonomy input").addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  const aboveMatch = new Set();
  nodes.forEach((node, at) => {
    const matches = Boolean(wanted) && names[at].includes(wanted);
    const leadsOn = aboveMatch.has(node);
    if (matches || leadsOn) aboveMatch.add(node.parentElement);
    node.classList.toggle("match", matches);
    node.classList.toggle("beside", Boolean(wanted) && !matches && !leadsOn);
    node.toggleAttribute("open", leadsOn);
  });
  document.querySelector("#unfound").hidden = !wanted || aboveMatch.size > 0;
});
