// A few far airports would shrink the rest, so the frame leaves them out.
function frameAround(airports) {
  const middle = ["longitude", "latitude"].map((name) => {
    const sorted = airports.map((airport) => airport[name]).sort((a, b) => a - b);
    return [0.25, 0.75].map((share) => sorted[Math.floor(share * sorted.length)]);
  });
  const isCentral = (airport) => [airport.longitude, airport.latitude].every((value, axis) => {
    const [low, high] = middle[axis];
    return value >= low - 1.2 * (high - low) && value <= high + 1.2 * (high - low);
  });
  const framed = airports.filter((airport) => airports.length < 60 || isCentral(airport));
  const corners = framed.flatMap(({ longitude, latitude }) => [[longitude - 1.5, latitude - 1], [longitude + 1.5, latitude + 1.5]]);
  return { type: "MultiPoint", coordinates: corners };
}

// Gives each airport a spot of its own, the busiest first, so that a click can mean only one.
async function layOutMap(specification) {
  const { width, height, datasets } = specification, airports = datasets.rows.filter((airport) => airport.latitude !== null);
  const fitted = { name: "map", ...specification.projection, fit: frameAround(airports), size: [width, height] };
  const { view } = await vegaEmbed(element("div"), { projections: [fitted] }, { mode: "vega", actions: false });
  const projection = view.scale("map");
  Object.assign(specification.projection, { scale: projection.scale(), translate: projection.translate() });
  const most = Math.max(1, ...airports.map((airport) => airport.passed_on_min)), placed = [];
  const least = airports.length < 60 ? 4 : width < 500 ? 2 : 3, inside = (value, size) => Math.min(Math.max(value, 14), size - 14);
  for (const airport of airports) {
    const radius = least + (width / 130) * Math.sqrt(Math.max(airport.passed_on_min, 0) / most);
    const [x, y] = projection([airport.longitude, airport.latitude]).map((value, axis) => inside(value, axis ? height : width));
    const isFree = () => placed.every((other) => Math.hypot(other.x - airport.x, other.y - airport.y) > other.radius + radius + 0.5);
    for (let step = 0; step === 0 || (step < 900 && !isFree()); step++) {
      const [distance, angle] = [1.5 * Math.sqrt(step), 2.4 * step];
      Object.assign(airport, { x: inside(x + distance * Math.cos(angle), width), y: inside(y + distance * Math.sin(angle), height) });
    }
    placed.push(Object.assign(airport, { radius, size: 4 * radius * radius }));
  }
  const spots = new Map(placed.map((airport) => [airport.airport, airport]));
  const pairs = new Set(datasets.links.map((link) => `${link.cause} ${link.effect}`));
  datasets.links = datasets.links.filter((link) => spots.has(link.cause) && spots.has(link.effect)).map((link) => {
    const [from, to] = [spots.get(link.cause), spots.get(link.effect)];
    return { ...link, minutes: Math.max(link.minutes, 0), x: from.x, y: from.y, x2: to.x, y2: to.y, is_mutual: pairs.has(`${link.effect} ${link.cause}`) };
  });
  return placed;
}

// The chosen airport and then the busiest get a label, wherever there is room for one.
function labelsFor(spots, linked) {
  const wanted = spots.filter(({ airport }) => !linked.length || linked.includes(airport));
  const labelled = wanted.filter(({ airport }) => airport === linked[0]);
  for (const spot of wanted) {
    if (labelled.length < 40 && labelled.every((other) => Math.abs(other.x - spot.x) > 34 || Math.abs(other.y - spot.y) > 14)) labelled.push(spot);
  }
  return labelled.map(({ airport }) => airport);
}

function linkTable(title, links, otherEnd) {
  const rows = links.map((link) => ({ Airport: link[otherEnd], "After (min)": link.lag_min, Minutes: link.minutes, Trust: link.trust }));
  return element("div", element("h4", `${title} (${links.length})`), rows.length ? tableOf(rows, title) : element("p", "No link was found."));
}

function connectMap(figure, view, spots, { rows: airports, links }) {
  const list = figure.querySelector("select");
  if (list.length === 1) {
    const byCode = [...airports].sort((a, b) => a.airport.localeCompare(b.airport));
    list.append(...byCode.map(({ airport, name }) => new Option(name ? `${airport}: ${name}` : airport, airport)));
  }
  const choose = (code) => {
    const received = links.filter((link) => link.effect === code), passed = links.filter((link) => link.cause === code);
    const linked = code ? [code, ...received.map((link) => link.cause), ...passed.map((link) => link.effect)] : [];
    list.value = code;
    figure.querySelector(".links").replaceChildren(
      ...(code ? [linkTable(`${code} receives delay from`, received, "cause"), linkTable(`${code} passes delay to`, passed, "effect")] : []));
    Object.entries({ chosen: code, linked, labelled: labelsFor(spots, linked) }).forEach(([name, value]) => view.signal(name, value));
    return view.runAsync();
  };
  list.onchange = () => choose(remember("airport", list.value));
  figure.querySelector(".drawing").onclick = (event) => {
    const box = event.currentTarget.querySelector("svg").getBoundingClientRect(), [left, top] = view.origin();
    const gap = (spot) => Math.hypot(box.left + left + spot.x - event.clientX, box.top + top + spot.y - event.clientY) - spot.radius;
    const nearest = spots.reduce((best, spot) => gap(spot) < gap(best) ? spot : best);
    if (gap(nearest) < 16) choose(remember("airport", nearest.airport));
  };
  const wanted = recall("airport") ?? (document.body.dataset.airport || null);
  const isKnown = wanted === "" || airports.some(({ airport }) => airport === wanted);
  return choose(isKnown ? wanted : airports.reduce((most, airport) => airport.passed_on_min > most.passed_on_min ? airport : most).airport);
}
