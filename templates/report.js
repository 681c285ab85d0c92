"use strict";
// Sorting, filtering, copying, looking up terms and moving about only: the page is complete without this.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function sortKey(row, column) {
  const cell = row.cells[column];
  if ("order" in cell.dataset) return -Number(cell.dataset.order);
  return (column === 0 && row.dataset.name) || cell.textContent.trim();
}

// Figures start with the largest and words with A; a second request for one column reverses it.
function sortBy(table, column) {
  const headers = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows].map((row) => [sortKey(row, column), row]);
  const numeric = typeof rows[0][0] === "number";
  const [first, second] = numeric ? ["descending", "ascending"] : ["ascending", "descending"];
  const sign = headers[column].ariaSort === first ? -1 : 1;
  rows.sort(([a], [b]) => sign * (numeric ? a - b : a.localeCompare(b, "en", { numeric: true })));
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  headers[column].ariaSort = sign > 0 ? first : second;
  rows.forEach(([, row]) => table.tBodies[0].append(row));
}

// On a narrow screen the header row is hidden, so a menu does what its buttons do.
function addSorting(table, controls) {
  const menu = element("select", {}, element("option", { value: "", hidden: true }, "Choose"));
  [...table.tHead.rows[0].cells].forEach((header, column) => {
    menu.append(element("option", { value: column }, header.textContent));
    const button = element("button", {}, ...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      sortBy(table, column);
      menu.value = column;
    });
  });
  const reverse = element("button", { className: "reverse" }, "Reverse");
  menu.addEventListener("change", () => sortBy(table, Number(menu.value)));
  reverse.addEventListener("click", () => {
    if (menu.value) sortBy(table, Number(menu.value));
    else table.tBodies[0].append(...[...table.tBodies[0].rows].reverse());
  });
  if (table.tBodies[0].rows.length > 1) controls.append(element("label", {}, "Sort by", menu), reverse);
}

function addFilter(listing, controls) {
  const field = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const status = element("span", { className: "muted", role: "status" });
  const rows = [...listing.querySelector("tbody").rows];
  const unseen = (row) => row.dataset.search ?? row.querySelector("[title]")?.title ?? "";
  const texts = rows.map((row) => `${row.textContent} ${unseen(row)}`.toLowerCase());
  field.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
    listing.classList.toggle("filtered", words.length > 0);
    rows.forEach((row, place) => (row.hidden = !words.every((word) => texts[place].includes(word))));
    const found = rows.filter((row) => !row.hidden).length;
    if (words.length === 0) status.textContent = "";
    else if (found === 0) status.textContent = `Nothing matches “${field.value.trim()}”.`;
    else status.textContent = `${found} of ${rows.length} match.`;
  });
  controls.prepend(field);
  controls.append(status);
}

for (const listing of document.querySelectorAll(".listing")) {
  const controls = element("div", { className: "controls" });
  addSorting(listing.querySelector("table"), controls);
  if (listing.querySelector(".all")) addFilter(listing, controls);
  listing.prepend(controls);
}

// Opens whatever hides the target: a fold, a filter, or the end of a long table.
function reveal(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    if (!fold.querySelector("summary").contains(target)) fold.open = true;
  }
  const listing = target.closest(".listing");
  if (!listing) return;
  if (target.closest("tr").hidden) {
    const field = listing.querySelector(".controls input");
    field.value = "";
    field.dispatchEvent(new Event("input"));
  }
  if (!target.checkVisibility()) listing.querySelector(".all input").checked = true;
}

// The link that led to each card, for its way back.
const origins = new Map();

// Inside a notebook's frame, following the link itself would load the notebook there.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']:not(.term)");
  let target = link && document.getElementById(link.hash.slice(1));
  if (!target) return;
  event.preventDefault();
  if (window.self === window.top) history.pushState(null, "", link.hash);
  const card = target.closest(".card");
  if (card) origins.set(card, link);
  if (link.matches(".back")) target = origins.get(link.closest(".card")) ?? target;
  reveal(target);
  (card ?? target).scrollIntoView({ block: card ? "start" : "center" });
  target.focus({ preventScroll: true });
});

// A frame or a file may deny the clipboard; the command is then left selected, to be copied by hand.
for (const command of document.querySelectorAll(".command")) {
  const text = command.querySelector("pre");
  const button = element("button", { ariaLive: "polite" }, "Copy");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  command.append(button);
}

const meaning = element("div", { className: "meaning", popover: "auto", role: "status" });
document.body.append(meaning);

// Below the word or the mark, or above it at the bottom of the screen.
function showMeaning(link, ...content) {
  meaning.replaceChildren(...content);
  meaning.togglePopover(true);
  const place = link.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const fits = place.bottom + meaning.offsetHeight + 8 < clientHeight;
  meaning.style.left = `${Math.min(place.left, clientWidth - meaning.offsetWidth - 12) + scrollX}px`;
  meaning.style.top = `${(fits ? place.bottom + 4 : place.top - meaning.offsetHeight - 4) + scrollY}px`;
}

// A finger cannot hover over a chart's mark.
document.addEventListener("click", ({ target }) => {
  const mark = target.matches(".reach") ? target.nextElementSibling : target.closest(".plot :is(rect, circle)");
  if (mark) showMeaning(mark, mark.textContent);
});

function termLink(word, entry) {
  const link = element("a", { className: "term", href: `#${entry.id}` }, word);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showMeaning(link, element("b", {}, entry.firstElementChild.textContent), entry.lastElementChild.textContent);
  });
  link.addEventListener("blur", () => meaning.togglePopover(false));
  return link;
}

// Links a term's first use under each heading and in each fold, and drops the terms that the page never uses.
function linkTerms(entries) {
  const finder = new RegExp(`\\b(?:${entries.map((entry) => `(${entry.dataset.pattern})`).join("|")})\\b`, "gi");
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  const used = new Set();
  const linked = new Map();
  for (const text of texts) {
    const parent = text.parentElement;
    if (parent.closest("code, pre, .sass table, #glossary")) continue;
    const scope = parent.closest("details, section");
    if (!linked.has(scope) || parent.closest("h2, h3")) linked.set(scope, new Set());
    const linkable = !parent.closest("a, button, label, summary, svg, h2, h3, .listing, .pill, .legend");
    const pieces = [];
    let end = 0;
    for (const found of text.data.matchAll(finder)) {
      if (/^\.\w|^\d*_/.test(text.data.slice(found.index + found[0].length)) || /\w[./]$/.test(text.data.slice(0, found.index))) continue; // part of a file's name
      const entry = entries[found.findLastIndex(Boolean) - 1];
      used.add(entry);
      if (!linkable || linked.get(scope).has(entry)) continue;
      linked.get(scope).add(entry);
      pieces.push(text.data.slice(end, found.index), termLink(found[0], entry));
      end = found.index + found[0].length;
    }
    if (end) text.replaceWith(...pieces, text.data.slice(end));
  }
  entries.forEach((entry) => (entry.hidden = !used.has(entry)));
}

linkTerms([...document.querySelectorAll("#glossary [data-pattern]")]);
