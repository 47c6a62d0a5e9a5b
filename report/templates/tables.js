const FOLDED_FROM = 31, ROWS_WHEN_FOLDED = 15;

// Text from the warehouse only ever reaches the page as text nodes.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function button(text, action) {
  const node = element("button", text);
  node.addEventListener("click", () => action(node));
  return node;
}

function shown(value) {
  if (typeof value === "number") return value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1 ? 3 : 1 });
  return value === null ? "unknown" : String(value).replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d).*Z$/, "$1 $2");
}

// A table of objects, with what every table can do.
function tableOf(rows, title) {
  const names = Object.keys(rows[0]), isNumber = names.map((name) => rows.some((row) => typeof row[name] === "number"));
  const line = (tag, texts) => element("tr", ...texts.map((text, index) =>
    Object.assign(element(tag, text), { className: isNumber[index] ? "number" : "" })));
  const head = element("thead", line("th", names.map((name) => name.replaceAll("_", " "))));
  const table = element("table", head, element("tbody", ...rows.map((row) => line("td", names.map((name) => shown(row[name]))))));
  const holder = element("div", table);
  equip(table, title);
  return holder;
}

// A table that is too wide first turns its headings upright. Failing that, each row becomes a card with its own headings.
function fit(table) {
  const room = table.nextElementSibling.clientWidth;
  if (!room || table.dataset.room === String(room)) return;
  table.dataset.room = room;
  table.classList.remove("upright", "cards");
  if (table.offsetWidth > room + 1) table.classList.add("upright");
  if (table.offsetWidth <= room + 1) return;
  table.classList.replace("upright", "cards");
  const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, index) => cell.dataset.label = names[index]);
}
const fitting = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => fit(target.querySelector("table")))));

function equip(table, title) {
  const headings = [...table.tHead.rows[0].cells], names = headings.map((cell) => cell.textContent), body = table.tBodies[0];
  const valueOf = (cell) => {
    const number = Number(cell.textContent.replaceAll(",", ""));
    return cell.classList.contains("number") ? (Number.isNaN(number) ? null : number) : cell.textContent;
  };
  headings.forEach((heading, index) => heading.replaceChildren(button(names[index], () => {
    const wasFirst = heading.classList.contains("number") ? "descending" : "ascending";
    const order = heading.ariaSort === wasFirst ? (wasFirst === "ascending" ? "descending" : "ascending") : wasFirst;
    const keyed = [...body.rows].map((row) => [valueOf(row.cells[index]), row]), sign = order === "ascending" ? 1 : -1;
    keyed.sort(([a], [b]) => a === null || b === null ? (a === null) - (b === null) :
      sign * (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true })));
    body.append(...keyed.map(([, row]) => row));
    headings.forEach((other) => other.ariaSort = other === heading ? order : null);
  })));
  fitting.observe(table.parentElement);
  const tools = Object.assign(element("p"), { className: "tools" });
  if (body.rows.length >= FOLDED_FROM) {
    const more = `Show all ${shown(body.rows.length)} rows`;
    table.classList.add("folded");
    tools.append(button(more, (node) => {
      node.textContent = table.classList.toggle("folded") ? more : `Show ${ROWS_WHEN_FOLDED} rows`;
      delete table.dataset.room;
    }));
  }
  tools.append(button("Download CSV", () => download(title, [names, ...[...body.rows].map((row) => [...row.cells].map(valueOf))])));
  table.after(tools);
}

function download(title, rows) {
  // A spreadsheet would run text that starts like a formula.
  const cell = (value) => typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : value ?? "";
  const file = new Blob(["\ufeff", rows.map((row) => row.map(cell).join(",") + "\r\n").join("")], { type: "text/csv" });
  const name = `${title.trim().toLowerCase().replace(/\W+/g, "-")}.csv`;
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: name }).click();
}
