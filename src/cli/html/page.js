"use strict";
const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent);
const body = document.querySelector("tbody");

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

/** Shows lines, and marks those that `sign` has something to say about. */
function fill(id, all, sign) {
  const shown = new DocumentFragment();
  for (const line of all) {
    const said = line.at !== null && sign(line);
    shown.append(said ? element("mark", line.text) : `${line.text}\n`);
    if (said) shown.lastChild.dataset.sign = said;
  }
  byId(id).replaceChildren(shown);
}

function show(button) {
  const column = button.parentNode.cellIndex - 1;
  const row = page.rows[button.closest("tr").sectionRowIndex];
  const cell = row.cells[column];
  const notes = cell.notes.map((index) => row.notes[index]);
  body.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  byId("heading").textContent = `${row.label} at ${page.columns[column]}`;
  byId("notes").replaceChildren();
  const numbers = new Map();
  notes.forEach((note, index) => {
    const item = element("li", ` ${note.text}`);
    item.prepend(element("b", note.kind));
    byId("notes").append(item);
    numbers.set(note.at, [...(numbers.get(note.at) ?? []), index + 1]);
  });

  const original = lines(row.texts[0]);
  const key = (line) => `${line.at} ${line.text.trim().replace(/,$/, "")}`;
  const written = new Set(original.map(key));
  fill("original", original, (line) => numbers.get(line.at)?.join(" "));
  byId("beside-heading").textContent = cell.beside?.[0] ?? "";
  fill("beside", cell.beside ? lines(row.texts[cell.beside[1]]) : [], (line) => !written.has(key(line)) && "≠");
}

/** The matrix is one stop for the Tab key, at the cell that was last used. */
function rest(button) {
  body.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  button?.setAttribute("tabindex", "0");
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  page.rows.forEach((row, index) => {
    const fails = row.cells.some((cell) => cell.mark === "bad");
    body.rows[index].hidden = !words.every((word) => row.label.toLowerCase().includes(word)) || (byId("failing").checked && !fails);
  });
  rest(body.querySelector("tr:not([hidden]) button"));
}

body.addEventListener("click", ({ target }) => {
  if (target.matches("button")) {
    rest(target);
    show(target);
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
byId("filter").addEventListener("input", filter);
byId("failing").addEventListener("input", filter);
filter();
const first = body.querySelector("button.bad") ?? body.querySelector("button");
if (first) show(first);
