// All that the page shows follows from `state`, which the address holds.

const $ = id => document.getElementById(id);
const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const data = JSON.parse($("content").textContent), warp = data.model.kind === "warp";
const coordinates = unpack(data.coordinates), columns = data.columns.map(unpackColumn);
const [exactItem, storedItem] = [data.exact, data.items].map(itemSource);
const itemAt = index => data.offered.includes(index) ? exactItem(data.offered.indexOf(index)) : storedItem(index);
const MOST_WRITES = 40;  // of the address in 10 s, after which they wait: browsers drop those past 100 or 200
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let state, writes = [], pendingWrite;
let dragging = false;  // a slider or a photo, which is then drawn roughly

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1)), count = data.transformations.length, unusable = [];
  // `parse` gives undefined for a text that means nothing on this page.
  const read = (key, otherwise, parse) => {
    const value = given.has(key) ? parse(given.get(key)) : otherwise;
    if (value === undefined) unusable.push(`${key} “${given.get(key)}”`);
    return value ?? otherwise;
  };
  const index = limit => text => /^(-1|\d+)$/.test(text) && +text < limit ? +text : undefined;
  const axis = text => text < 0 ? undefined : index(count)(text);
  const numbers = (length, allowed) => text => {
    const values = text.split(",").map(Number);
    return values.length === length && allowed(values) ? values : undefined;
  };
  const colour = read("colour", data.colourBy ?? "", text => text && columns.find(({ title }) => title === text)?.title);
  state = {
    item: read("item", data.offered[0], text => data.names.includes(text) ? data.names.indexOf(text) : undefined),
    photo: photos.get(given.get("own")) ?? null,
    place: read("place", FIRST_PLACE, numbers(3, place => allowedPlace(place).every((v, i) => v === place[i]))),
    by: read("by", times(count, () => 0), numbers(count, by => by.every(v => Math.abs(v) <= data.reach))).map(v => Math.round(10 * v) / 10),
    look: given.get("look") === "true",
    across: read("across", 0, axis),
    up: read("up", Math.min(1, count - 1), axis),
    colour,
    highlight: read("highlight", -1, index(columns.find(({ title }) => title === colour)?.values.length ?? 0)),
  };
  clearNotices();
  const problems = unusable.map(part => `This page has no ${part}, which the address asks for, and shows its default instead.`);
  if (given.has("own") && !state.photo) {
    problems.push("This view was of a photo, which an address cannot hold. Choose that photo to see it again.");
    awaitedPlaces.set(given.get("own"), state.place);
  }
  if (problems.length) complain(problems.join(" "));
  show();
}

function address() {
  const { item, photo, place, ...rest } = state, whose = photo ? { own: photo.id, place } : { item: data.names[item] };
  return `#${new URLSearchParams({ ...whose, ...rest })}`.replaceAll("%2C", ",");
}

// Makes a new entry in the history, unless the same `control` made the last.
function change(changes, control = null) {
  Object.assign(state, changes);
  const write = () => {
    writes.push(Date.now());
    if (address() !== location.hash) history[control && control === history.state ? "replaceState" : "pushState"](control, "", address());
  };
  writes = writes.filter(time => time > Date.now() - 10_000);
  if (writes.length < MOST_WRITES) write();
  else if (!pendingWrite) pendingWrite = setTimeout(() => { pendingWrite = null; write(); }, 200);
  clearNotices();
  show();
}

function complain(text) {
  Object.assign($("problem"), { hidden: false, textContent: text }).scrollIntoView({ block: "nearest" });
}

// What was said of one view is not true of the next.
function clearNotices() {
  $("problem").hidden = true;
  for (const id of ["copied", "saved", "unknown"]) $(id).replaceChildren();
}
