// The controls of the map, and the caption of the item that is pointed at or pinned.

const scatter = new Scatter($("scatter"), coordinates);
const MOST_LISTED = 30;
const MOST_SUGGESTED = 5;
const titleOf = k => headingOf(k) + (data.transformations[k].stability?.stable === false ? ", unstable" : "");
let plotted, described, marked;

function showMap() {
  const key = JSON.stringify([state.across, state.up, state.colour, state.highlight, $("scatter").clientWidth, $("scatter").clientHeight]);
  if (key !== plotted) {
    plotted = key;
    const column = columns.find(({ title }) => title === state.colour), classes = column && !column.numbers ? column.values : [];
    const lit = state.highlight < classes.length ? state.highlight : -1, alone = data.transformations.length === 1;
    $("highlight").replaceChildren(new Option("all", -1), ...classes.slice(0, 5000).map((name, code) => new Option(name || "no entry", code)));
    $("highlight").disabled = !classes.length;
    for (const [id, value] of Object.entries({ across: state.across, up: state.up, colour: state.colour, highlight: lit })) $(id).value = value;
    scatter.plot([state.across, alone ? -1 : state.up], [titleOf(state.across), alone ? "item" : titleOf(state.up)], column, lit);
    showLegend(column, classes);
    described = null;
  }
  if (described === null || marked !== state.item) describe(state.item);
  marked = state.item;
  scatter.mark(state.item);
  $("pinned").value = data.names[state.item];
}

function showLegend(column, classes) {
  $("legend").replaceChildren();
  if (column?.numbers) {
    const key = add($("legend"), "span", { textContent: +column.low.toPrecision(4) });
    add(key, "i", { className: "ramp" }).style.background = `linear-gradient(to right, ${times(5, i => ramp(i / 4))})`;
    key.append(+column.high.toPrecision(4));
  }
  classes.slice(0, MOST_LISTED).forEach((name, code) => {
    const key = add($("legend"), "span");
    add(key, "i").style.background = column.colours[code];
    key.append(name || "no entry");
  });
  if (classes.length > MOST_LISTED) $("legend").append(`and ${classes.length - MOST_LISTED} more; highlight one to find it`);
}

function describe(index) {
  if (index < 0) return;
  described = index;
  // Pictures are decoded in no set order, so an earlier one may come last.
  itemAt(index).then(item => described === index && draw($("hovered"), item));
  const entries = columns.filter((column, i) => i < 3 || column.title === state.colour).map(({ title, values, codes }) => `${title}: ${values[codes[index]] || "no entry"}`);
  const places = [...new Set([state.across, state.up])].map(k => {
    const own = coordinates.at(index)[k], rank = data.names.filter((_, i) => coordinates.values[i * state.by.length + k] > own).length + 1;
    return `axis ${k}: ${own.toFixed(2)}, rank ${rank}`;
  });
  $("about").textContent = [data.names[index], ...entries, ...places].join("; ");
}

// Folders in front and the suffix may be left out, but no part of a word.
function itemsNamed(text) {
  const wanted = text.trim().normalize().toLowerCase(), plain = data.names.map(name => name.normalize().toLowerCase());
  const where = test => [...plain.keys()].filter(i => test(plain[i], data.names[i]));
  const endsSo = name => `/${name}`.endsWith(`/${wanted}`);
  const tests = [(_, name) => name === text, name => name === wanted, name => endsSo(name) || endsSo(name.replace(/\.\w+$/, ""))];
  return { named: tests.map(where).find(items => items.length) ?? [], alike: where(name => name.includes(wanted)) };
}

function pinByName(text) {
  const { named, alike } = itemsNamed(text), suggested = named.length ? named : alike;
  if (named.length === 1) return pin(named[0]);
  show();
  if (!text.trim()) return;
  $("unknown").textContent = `${named.length ? `${named.length} items are` : "No item is"} named “${text}”.${suggested.length ? " Did you mean one of these?" : ""}`;
  for (const index of suggested.slice(0, MOST_SUGGESTED)) thumbnail(add($("unknown"), "span", { className: "pair" }), index, true);
}

$("scatter").onclick = ({ offsetX, offsetY }) => pin(scatter.nearest(offsetX, offsetY));
$("scatter").onpointermove = ({ offsetX, offsetY }) => describe(scatter.nearest(offsetX, offsetY));
$("scatter").onpointerleave = () => describe(state.item);
$("scatter").onkeydown = event => {
  const direction = DIRECTIONS[event.key];
  if (!direction || event.altKey) return;
  event.preventDefault();
  const ahead = pixels => scatter.nearest(...[scatter.xs, scatter.ys].map((places, axis) => places[state.item] + pixels * direction[axis]), direction);
  pin(event.shiftKey && ahead(30) >= 0 ? ahead(30) : ahead(0), "map");
};
$("pinned").onchange = ({ target }) => pinByName(target.value);
$("colour").onchange = ({ target }) => change({ colour: target.value, highlight: -1 });
for (const id of ["across", "up", "highlight"]) $(id).onchange = ({ target }) => change({ [id]: +target.value });
for (const axis of ["across", "up"]) data.transformations.forEach((_, k) => $(axis).add(new Option(titleOf(k), k)));
columns.forEach(({ title }) => $("colour").add(new Option(title, title)));
$("count").textContent = `All ${data.names.length.toLocaleString("en")} items. Click or tap to pin one and move it; the arrow keys step between them, and further with Shift.`;
