"use strict";
const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent);
const body = document.querySelector("tbody");
/** What each side shows, without its marks. */
const plainTexts = {};

/** Indents compact JSON, and gives each line its JSON Pointer. Numbers keep their digits. */
function lines(text) {
  const out = [];
  const open = [];
  let startsLine = true;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*":?|\{\}|\[\]|[{}[\],]|[^{}[\],]+/g)) {
    if (token === "}" || token === "]") {
      open.pop();
      out.push({ text: "  ".repeat(open.length) + token, at: null });
      continue;
    }
    if (startsLine) {
      const parent = open.at(-1);
      const step = token.endsWith(":") ? JSON.parse(token.slice(0, -1)).replaceAll("~", "~0").replaceAll("/", "~1") : parent && parent.count++;
      out.push({ text: "  ".repeat(open.length), at: parent ? `${parent.at}/${step}` : "" });
    }
    out.at(-1).text += token.endsWith(":") ? `${token} ` : token;
    startsLine = [",", "{", "["].includes(token);
    if (token === "{" || token === "[") open.push({ at: out.at(-1).at, count: 0 });
  }
  return out;
}

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

/** Shows lines, and marks those that `sign` has something to say about. Gives the marks by their JSON Pointers. */
function fill(id, all, sign) {
  const shown = new DocumentFragment();
  const marks = new Map();
  for (const line of all) {
    const said = line.at !== null && sign(line);
    shown.append(said ? element("mark", line.text) : `${line.text}\n`);
    if (!said) continue;
    shown.lastChild.dataset.sign = said;
    marks.set(line.at, shown.lastChild);
  }
  byId(id).replaceChildren(shown);
  plainTexts[id] = all.map((line) => line.text).join("\n");
  return marks;
}

/** A note about what is gone belongs to the nearest line that is there. */
function nearest(at, places) {
  while (at && !places.has(at)) at = at.slice(0, at.lastIndexOf("/"));
  return at;
}

function noteItem(note, mark) {
  const item = element("li", ` ${note.text} `);
  item.prepend(element("b", note.kind));
  if (mark) {
    const jump = item.appendChild(element("button", "Show line"));
    jump.addEventListener("click", () => Object.assign(mark, { tabIndex: -1 }).focus());
  }
  return item;
}

function addressOf(button) {
  const { label } = page.rows[button.closest("tr").sectionRowIndex];
  const column = page.columns[button.parentNode.cellIndex - 1];
  return `#${encodeURIComponent(label)}/${encodeURIComponent(column)}`;
}

function show(button) {
  const column = button.parentNode.cellIndex - 1;
  const row = page.rows[button.closest("tr").sectionRowIndex];
  const cell = row.cells[column];
  body.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  byId("heading").textContent = `${row.label} at ${page.columns[column]}`;
  Object.assign(byId("result"), { className: cell.mark, textContent: `${button.textContent} ${button.ariaLabel}.` });
  byId("link").href = addressOf(button);

  const original = lines(row.texts[0]);
  const places = new Set(original.map((line) => line.at));
  const notes = cell.notes.map((index) => ({ ...row.notes[index], at: nearest(row.notes[index].at, places) }));
  const numbers = Map.groupBy(notes.keys(), (index) => notes[index].at);
  const marks = fill("original", original, (line) => numbers.get(line.at)?.map((index) => index + 1).join(" "));
  byId("notes").replaceChildren();
  for (const note of notes) byId("notes").append(noteItem(note, marks.get(note.at)));

  const [heading, text] = cell.beside ?? [];
  const key = (line) => `${line.at} ${line.text.trim().replace(/,$/, "")}`;
  const written = new Set(original.map(key));
  fill("beside", heading ? lines(row.texts[text]) : [], (line) => !written.has(key(line)) && "≠");
  byId("original-heading").textContent = heading === "Before" ? "Now" : "As written";
  byId("beside-heading").textContent = heading ?? "";
  Object.assign(byId("beside-side"), { hidden: !heading, className: heading === "Before" ? "first" : "" });
  byId("original-side").hidden = !heading && row.texts[0] === "{}";
  byId("detail").scrollTop = byId("notes").scrollTop = 0;
}

/** The matrix is one stop for the Tab key, at the cell that was last used. */
function rest(button) {
  body.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  button?.setAttribute("tabindex", "0");
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const fault = document.querySelector('#tallies [aria-pressed="true"]')?.value;
  const isShown = (column) => ["", String(column)].includes(byId("column").value);
  page.rows.forEach((row, index) => {
    const cells = row.cells.filter((_, column) => isShown(column));
    const hasFault = (cell) => cell.notes.some((note) => row.notes[note].fault === fault);
    body.rows[index].hidden =
      !words.every((word) => row.label.toLowerCase().includes(word)) ||
      (byId("failing").checked && !cells.some((cell) => cell.mark === "bad")) ||
      (fault !== undefined && !cells.some(hasFault));
  });
  for (const row of document.querySelectorAll("tr")) {
    page.columns.forEach((_, column) => (row.cells[column + 1].hidden = !isShown(column)));
  }
  rest(body.querySelector("tr:not([hidden]) td:not([hidden]) button"));
}

/** Opens the cell that the address names, if there is one. */
function follow() {
  const button = location.hash && [...body.querySelectorAll("button")].find((own) => addressOf(own) === location.hash);
  if (!button) return false;
  rest(button);
  show(button);
  button.scrollIntoView({ block: "nearest", inline: "nearest" });
  return true;
}

async function copy(button) {
  const id = button.dataset.copies;
  try {
    await navigator.clipboard.writeText(plainTexts[id]);
    button.textContent = "Copied";
  } catch {
    // A browser may keep the clipboard from a page. The reader can then copy the selection.
    getSelection().selectAllChildren(byId(id));
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

body.addEventListener("click", ({ target }) => {
  if (target.matches("button")) {
    rest(target);
    show(target);
    history.replaceState(null, "", addressOf(target));
  }
});
body.addEventListener("keydown", (event) => {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!move) return;
  event.preventDefault();
  const visible = [...body.rows].filter((row) => !row.hidden);
  const row = visible[visible.indexOf(event.target.closest("tr")) + move[0]];
  const next = row?.cells[event.target.parentNode.cellIndex + move[1]]?.querySelector("button");
  if (next) {
    rest(next);
    next.focus();
  }
});
byId("tallies")?.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  for (const button of byId("tallies").querySelectorAll("button")) {
    button.ariaPressed = button === target && button.ariaPressed !== "true";
  }
  filter();
});
for (const button of document.querySelectorAll("[data-copies]")) button.addEventListener("click", () => copy(button));
for (const id of ["filter", "failing", "column"]) byId(id).addEventListener("input", filter);
addEventListener("hashchange", follow);
filter();
const first = body.querySelector("button.bad") ?? body.querySelector("button");
if (!follow() && first) show(first);
