// Children before their parents, so that a parent knows whether anything below it matched.
const nodes = [...document.querySelectorAll(".tree .node")].reverse();
const names = nodes.map((node) => [...node.querySelector(".name").childNodes].filter((part) => part.nodeName !== "A").map((part) => part.textContent).join("").toLowerCase());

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

document.querySelector(".tree").addEventListener("click", ({ target }) => {
  let part = target.hash && document.querySelector(target.hash);
  for (; part; part = part.parentElement.closest("details")) part.open = true;
});

// Paper cannot be clicked.
let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("#weak > .weak:not([open])")];
  for (const part of closed) part.open = true;
});
addEventListener("afterprint", () => closed.forEach((part) => (part.open = false)));
