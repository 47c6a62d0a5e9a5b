const config = {
  font: "system-ui, sans-serif",
  view: { stroke: null },
  axis: { gridColor: "#edf0f3", domainColor: "#c5ced6", tickColor: "#c5ced6", labelColor: "#52606d", titleColor: "#52606d",
    labelFontSize: 11, titleFontWeight: "normal", labelLimit: innerWidth < 760 ? 140 : 330 },
  legend: { orient: "top", title: null, labelFontSize: 11, titleFontWeight: "normal", gradientThickness: 8, offset: 8,
    layout: innerWidth < 760 ? { top: { anchor: "end", direction: "vertical", margin: 2 } } : {} },
};

// Text from the warehouse only ever reaches the page as text nodes.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function linkTable(title, links, otherEnd) {
  const number = (value, digits = 0) => value === null ? "unknown" :
    value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const row = (tag, cells) => element("tr", ...cells.map((text, index) =>
    Object.assign(element(tag, text), { className: index > 0 && index < 4 ? "number" : "" })));
  const table = element("table",
    row("th", ["Airport", "Lag (min)", "Effect of 10 min (min)", "Carried by aircraft (min)", "Trust (recurs)"]),
    ...links.map((link) => row("td", [
      link[otherEnd], number(link.lag_min),
      link.effect_per_10_min === null ? "unclear" : number(link.effect_per_10_min, 2), number(link.carried_delay_min),
      link.recurrence === null ? link.trust : `${link.trust} (${number(100 * link.recurrence)}%)`,
    ])));
  const body = links.length ? Object.assign(element("div", table), { className: "scroll" }) : element("p", "No link was found.");
  return element("div", element("h4", `${title} (${links.length})`), body);
}

// A few far airports would shrink the rest, so the frame leaves them out until a chosen link needs them.
function frameAround(airports, linked) {
  const placed = airports.filter((airport) => airport.latitude !== null && airport.longitude !== null);
  const middle = ["longitude", "latitude"].map((name) => {
    const sorted = placed.map((airport) => airport[name]).sort((a, b) => a - b);
    return [0.25, 0.75].map((share) => sorted[Math.floor(share * sorted.length)]);
  });
  const isCentral = (airport) => [airport.longitude, airport.latitude].every((value, axis) => {
    const [low, high] = middle[axis];
    return value >= low - 1.2 * (high - low) && value <= high + 1.2 * (high - low);
  });
  const shown = placed.filter((airport) => placed.length < 60 || isCentral(airport) || linked.includes(airport.airport));
  const corners = shown.flatMap(({ longitude, latitude }) => [[longitude - 1.5, latitude - 1], [longitude + 1.5, latitude + 1.5]]);
  return { type: "MultiPoint", coordinates: corners };
}

// The chosen airport and then the busiest get a label, wherever there is room for one.
function labelsFor(airports, linked, frame, width) {
  const longitudes = frame.coordinates.map(([longitude]) => longitude);
  const degreesAPixel = (Math.max(...longitudes) - Math.min(...longitudes)) / Math.min(width, 850);
  const wanted = airports.filter(({ airport }) => !linked.length || linked.includes(airport));
  const labelled = wanted.filter(({ airport }) => airport === linked[0]);
  for (const airport of wanted) {
    const isApart = (other) => Math.abs(other.longitude - airport.longitude) > 38 * degreesAPixel
      || Math.abs(other.latitude - airport.latitude) > 16 * degreesAPixel;
    if (labelled.length < 40 && labelled.every(isApart)) labelled.push(airport);
  }
  return labelled.map(({ airport }) => airport);
}

function connectMap(figure, view, { rows: airports, links }) {
  const list = figure.querySelector("select");
  const byCode = [...airports].sort((a, b) => a.airport.localeCompare(b.airport));
  list.append(...byCode.map(({ airport, name }) => new Option(name ? `${airport}: ${name}` : airport, airport)));
  const choose = (code) => {
    const received = links.filter((link) => link.effect === code), passed = links.filter((link) => link.cause === code);
    const linked = code ? [code, ...received.map((link) => link.cause), ...passed.map((link) => link.effect)] : [];
    list.value = code;
    figure.querySelector(".links").replaceChildren(
      ...(code ? [linkTable(`${code} receives delay from`, received, "cause"), linkTable(`${code} passes delay to`, passed, "effect")] : []));
    const frame = frameAround(airports, linked), labelled = labelsFor(airports, linked, frame, view.width());
    Object.entries({ chosen: code, linked, labelled, frame }).forEach(([name, value]) => view.signal(name, value));
    return view.runAsync();
  };
  list.addEventListener("change", () => choose(list.value));
  view.addEventListener("click", (_, item) => item?.datum?.airport && choose(item.datum.airport));
  return choose(airports.reduce((most, airport) => airport.out_degree > most.out_degree ? airport : most).airport);
}

// A hidden panel has no width, so its charts are drawn when it is first shown.
async function drawShown() {
  for (const drawing of document.querySelectorAll(".panel:not([hidden]) .drawing:not(.drawn)")) {
    if (drawing.classList.contains("drawn")) continue;
    drawing.classList.add("drawn");
    const figure = drawing.closest("figure"), source = figure.querySelector("script").textContent;
    const specification = { ...JSON.parse(source), config, autosize: { type: "fit", contains: "padding" }, padding: 2 };
    const isMap = figure.classList.contains("map");
    if (isMap) specification.height = Math.min(specification.height, 50 + 0.7 * drawing.clientWidth);
    const { view } = await vegaEmbed(drawing, specification, { actions: false, renderer: "svg" });
    if (isMap) await connectMap(figure, view, JSON.parse(source).datasets);
    await new Promise(setTimeout);
  }
  document.body.dataset.ready = "true";
}

for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = [...tabs.children], panels = tabs.parentElement.querySelectorAll(".panel");
  buttons.forEach((button) => button.addEventListener("click", () => {
    buttons.forEach((other, index) => {
      other.setAttribute("aria-pressed", other === button);
      panels[index].hidden = other !== button;
    });
    delete document.body.dataset.ready;
    drawShown();
  }));
}
drawShown();
