"use strict";
// Names reach the page only through textContent and append, never as markup.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const note = (text) => element("span", { className: "note" }, " " + text);

for (const control of all(".scripted")) control.hidden = false;

for (const input of all("[data-filters]")) {
  const items = all(input.dataset.filters, input.closest("section"));
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase();
    for (const item of items) item.hidden = !item.textContent.toLowerCase().includes(wanted);
  });
}

for (const header of all(".sorts th:not(.bars)")) {
  const table = header.closest("table"), body = table.tBodies[0], byName = header.classList.contains("name");
  const sort = () => {
    const was = header.getAttribute("aria-sort"), ascending = was ? was === "descending" : byName;
    for (const other of all("th", table)) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = (a, b) => (byName ? a.textContent.localeCompare(b.textContent) : a.dataset.v - b.dataset.v);
    const cell = (row) => row.cells[header.cellIndex];
    body.append(...[...body.rows].sort((a, b) => (ascending ? 1 : -1) * compare(cell(a), cell(b))));
  };
  header.replaceChildren(element("button", { onclick: sort }, header.textContent));
}

const flow = document.getElementById("flow");
if (flow) {
  const panel = document.getElementById("chosen"), links = all("path", flow);
  const nodes = new Map(all("[data-node]", flow).map((node) => [node.dataset.node, node]));
  const title = (shape) => shape.querySelector("title").textContent;

  const neighbours = (heading, id, near, far) => {
    const items = links.filter((link) => link.dataset[near] === id).map((link) => {
      const other = link.dataset[far];
      link.classList.add("near");
      nodes.get(other).classList.add("near");
      return element("li", {}, element("button", { onclick: () => choose(other) }, title(nodes.get(other))), note(title(link)));
    });
    return element("div", {}, element("b", {}, `${heading} ${items.length}`), element("ul", {}, ...items));
  };

  const choose = (id) => {
    const node = nodes.get(id);
    for (const marked of all(".near, .chosen", flow)) marked.classList.remove("near", "chosen");
    flow.classList.toggle("narrowed", !!node);
    panel.hidden = !node;
    if (!node) return;
    node.classList.add("chosen");
    panel.replaceChildren(element("h3", {}, title(node), note(node.dataset.about)),
      neighbours("Reads from", id, "to", "from"), neighbours("Is read by", id, "from", "to"));
  };

  const clicked = (event) => event.target.closest("[data-node]")?.dataset.node;
  flow.addEventListener("click", (event) => choose(clicked(event)));
  document.querySelector(".schedule")?.addEventListener("click", (event) => {
    if (!clicked(event)) return;
    choose(clicked(event));
    flow.closest("section").scrollIntoView();
  });

  const find = document.getElementById("find-node");
  if (find) {
    const ids = new Map([...nodes].map(([id, node]) => [title(node).toLowerCase(), id]));
    find.list.append(...[...nodes.values()].map(title).sort().map((value) => element("option", { value })));
    find.addEventListener("input", () => choose(ids.get(find.value.toLowerCase())));
  }
}
