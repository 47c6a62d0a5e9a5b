const configFor = (width) => ({
  font: "system-ui, sans-serif",
  view: { stroke: null },
  axis: { gridColor: "#edf0f3", domainColor: "#c5ced6", tickColor: "#c5ced6", labelColor: "#52606d", titleColor: "#52606d",
    labelFontSize: 11, labelSeparation: 4, titleFontWeight: "normal", labelLimit: width < 450 ? 140 : 330 },
  legend: { orient: "top", title: null, labelFontSize: 11, labelLimit: 260, titleFontWeight: "normal", gradientThickness: 8, offset: 8,
    ...(width < 450 && { columns: 1 }) },
});

// A reload keeps the reader's choices. Some browsers give a local file no storage, and the page then keeps them itself.
const choices = {};
function remember(name, value) {
  try { sessionStorage.setItem(`${location.pathname} ${name}`, value); } catch {}
  return choices[name] = value;
}
function recall(name) {
  try { return choices[name] ?? sessionStorage.getItem(`${location.pathname} ${name}`); } catch { return null; }
}

const titleOf = (figure) => figure.querySelector("h3").firstChild.textContent;
const specificationOf = (figure) => JSON.parse(figure.querySelector("script").textContent);
const isShown = (node) => !node.closest("[hidden], details:not([open])");
const drawn = new Map();

// A hidden chart has no width of its own, so it gets that of the page, in case it is printed.
function widthFor(drawing) {
  if (isShown(drawing)) return drawing.clientWidth;
  const whole = document.querySelector("#analysts").clientWidth;
  return (drawing.closest(".wide") || innerWidth <= 760 ? whole : whole / 2) - 40;
}

async function draw(drawing) {
  const figure = drawing.closest("figure"), width = widthFor(drawing), isMap = figure.classList.contains("map");
  if (drawn.get(drawing)?.width === width) return;
  drawn.get(drawing)?.view.finalize();
  const specification = { ...specificationOf(figure), width, config: configFor(width) };
  Object.assign(specification, isMap ? { autosize: "none", padding: 0, height: Math.min(specification.height, 50 + 0.7 * width) } :
    { autosize: { type: "fit", contains: "padding" }, padding: 2 });
  const spots = isMap && await layOutMap(specification);
  const { view } = await vegaEmbed(drawing, specification, { actions: false, renderer: "svg" });
  drawn.set(drawing, { width, view });
  if (isMap) await connectMap(figure, view, spots, specificationOf(figure).datasets);
}

// What is shown comes first. A later call takes over from an earlier one.
let newest = 0, queue = Promise.resolve();
function redraw() {
  const turn = ++newest, drawings = [...document.querySelectorAll(".drawing")];
  delete document.body.dataset.ready;
  queue = queue.then(async () => {
    for (const [stage, wanted] of Object.entries({ ready: isShown, complete: (drawing) => !drawn.has(drawing) })) {
      for (const drawing of drawings.filter(wanted)) {
        if (turn !== newest) return;
        await draw(drawing).catch(console.error);
        await new Promise(setTimeout);
      }
      if (turn === newest) document.body.dataset[stage] = "true";
    }
  });
}

for (const table of document.querySelectorAll("figure > table")) equip(table, titleOf(table.parentElement));
for (const values of document.querySelectorAll(".values")) {
  const figure = values.parentElement;
  values.addEventListener("toggle", () => values.append(tableOf(specificationOf(figure).datasets.rows, titleOf(figure))), { once: true });
}
for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = [...tabs.children], panels = tabs.parentElement.querySelectorAll(".panel"), name = tabs.parentElement.id;
  const show = (chosen) => buttons.forEach((other, index) => {
    other.setAttribute("aria-pressed", other === chosen);
    panels[index].hidden = other !== chosen;
  });
  show(buttons.find((each) => each.textContent === recall(name)) ?? buttons[0]);
  buttons.forEach((each) => each.addEventListener("click", () => { remember(name, each.textContent); show(each); redraw(); }));
}
const methods = [...document.querySelectorAll(".method")];
methods.forEach((method) => method.addEventListener("toggle", redraw));
let openedToPrint = [];
addEventListener("beforeprint", () => (openedToPrint = [...document.querySelectorAll(":is(.method, details.banner):not([open])")]).forEach((each) => each.open = true));
addEventListener("afterprint", () => openedToPrint.forEach((each) => each.open = false));
addEventListener("resize", redraw);
redraw();
