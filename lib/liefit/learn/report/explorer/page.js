// The controls. All that they show follows from `state`, which the address holds.

const $ = id => document.getElementById(id);
const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const data = JSON.parse($("content").textContent), warp = data.model.kind === "warp";
const move = (warp ? warpMover : linearMover)(data.model);
const coordinates = unpack(data.coordinates), columns = data.columns.map(unpackColumn);
const [exactItem, storedItem] = [data.exact, data.items].map(itemSource);
const itemAt = index => data.offered.includes(index) ? exactItem(data.offered.indexOf(index)) : storedItem(index);
const scatter = new Scatter($("scatter"), coordinates);
const PREVIEW_PIXELS = 90_000;  // of a photo, while a slider is being dragged
const SHOWN_PIXELS = 600_000;  // and after; it is saved whole
const MOST_WRITES = 40;  // of the address in 10 s, after which they wait: browsers drop those past 100 or 200
const MOST_PIXELS = 25_000_000;
const MOST_LISTED = 30;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const titleOf = k => {
  const { name, stability } = data.transformations[k];
  return (name === `transformation ${k}` ? name : `${k}: ${name}`) + (stability?.stable === false ? ", unstable" : "");
};
let state, photo, shown = {}, plotted, waiting = false, dragging = false, writes = [], pendingWrite, lastTouch;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1)), count = data.transformations.length;
  const index = (key, limit, otherwise) => /^\d+$/.test(given.get(key)) && given.get(key) < limit ? +given.get(key) : otherwise;
  const strengths = (given.get("by") ?? "").split(","), colour = given.get("colour") ?? data.colourBy;
  const item = data.names.indexOf(given.get("item"));
  state = {
    item: item < 0 ? data.offered[0] : item,
    by: times(count, k => Math.round(10 * clamp(+strengths[k] || 0, -data.reach, data.reach)) / 10),
    look: given.get("look") === "true",
    across: index("across", count, 0),
    up: index("up", count, Math.min(1, count - 1)),
    colour: columns.some(({ title }) => title === colour) ? colour : "",
    highlight: index("highlight", Infinity, -1),
  };
  if (given.has("own") && !photo) complain("This view was of a photo of its author's own, which an address cannot hold. Choose one.");
  if (!given.has("own")) photo = null;
  show();
}

function complain(text) {
  Object.assign($("problem"), { hidden: false, textContent: text }).scrollIntoView({ block: "nearest" });
}

function address() {
  const { item, ...rest } = state, whose = photo ? { own: true } : { item: data.names[item] };
  return `#${new URLSearchParams({ ...whose, ...rest, look: state.look && !photo })}`.replaceAll("%2C", ",");
}

// A new entry in the history, unless this only refines the last.
function change(changes, refining = false, mark = null) {
  Object.assign(state, changes);
  const write = () => {
    pendingWrite = null;
    writes.push(Date.now());
    if (address() !== location.hash) history[refining ? "replaceState" : "pushState"](mark, "", address());
  };
  writes = writes.filter(time => time > Date.now() - 10_000);
  if (writes.length < MOST_WRITES) write();
  else pendingWrite ??= setTimeout(write, 200);
  show();
}

function pin(item, refining) {
  if (item < 0) return;
  photo = null;
  $("problem").hidden = true;
  change({ item }, refining);
}

function show() {
  sliders.forEach(({ slider, output, ends, clean }, k) => {
    if (state.by[k] && slider.closest("#folded")) $("folded").open = true;
    const strength = slider.value = state.by[k], rough = strength < clean[0] || strength > clean[1];
    output.value = `${rough ? "past the clean range, " : ""}${strength > 0 ? "+" : ""}${strength.toFixed(1)}`;
    slider.ariaValueText = strength ? `${output.value}, ${ends[+(strength > 0)]}` : "0";
  });
  [...$("choices").children].forEach((button, i) => button.ariaPressed = !photo && data.offered[i] === state.item);
  Object.assign($("look"), { checked: state.look && !photo, disabled: !!photo });
  const kept = data.offered.includes(state.item) || !data.items.reduced ? "" : ", shown from a reduced copy";
  $("chosen").textContent = photo
    ? `${photo.name}, ${photo.size.join(" × ")}. For its appearance, use the command below with --look.`
    : `${data.names[state.item]} (${state.item < data.nTrain ? "a training item" : "held out of the fit"}${kept}). Pin any other in the embedding.`;
  $("cutting").hidden = !photo?.cut;
  showCode();
  showMap();
  if (!waiting) requestAnimationFrame(showPictures);
  waiting = true;
  $("viewer").ariaBusy = true;
}

async function showPictures(_, whole = false) {
  const wanted = photo ?? state.item;
  if (shown.of !== wanted) {
    shown = { of: wanted, item: photo ? photo.at(SHOWN_PIXELS) : await itemAt(wanted) };
    if (!photo) describe(state.item);
    return showPictures(null, whole);
  }
  waiting = false;
  const item = photo && whole ? photo.at(Infinity) : photo && dragging ? photo.preview : shown.item;
  const place = photo ? state.by.map(() => 0) : [...coordinates.at(state.item)];
  const moved = move(item, state.by, state.look && !photo, place), range = item.values && extent([...item.values, ...moved.values]);
  if (range || !shown.drawn) draw($("original"), shown.item, range);
  draw($("moved"), moved, range);
  shown.drawn = true;
  $("viewer").ariaBusy = false;
}

function showCode() {
  const used = state.by.flatMap((strength, k) => strength ? [[k, strength]] : []), moves = used.length ? used : [[0, 0]];
  const quoted = text => /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
  const by = moves.map(([k, strength]) => `--by ${k}=${strength}`).join(" "), look = warp && state.look && !photo;
  const paths = [data.paths[0], photo?.name ?? data.paths[1]];
  $("command").value = `liefit edit ${paths.map(quoted).join(" ")} ${by}${look ? " --look" : ""} --out edited`;
  $("python").value = [
    "import liefit",
    `model = liefit.load(${JSON.stringify(data.paths[0])})`,
    `images = liefit.read_images(${JSON.stringify(paths[1])}, like=model)`,
    `moved = model.move(images, [${state.by.join(", ")}]${look ? ", look=True" : ""})`,
  ].join("\n");
}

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
    describe(state.item);
  }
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

async function describe(index) {
  if (index < 0) return;
  draw($("hovered"), await itemAt(index));
  const entries = columns.filter((column, i) => i < 3 || column.title === state.colour).map(({ title, values, codes }) => `${title}: ${values[codes[index]] || "no entry"}`);
  const places = [...new Set([state.across, state.up])].map(k => {
    const own = coordinates.at(index)[k], rank = data.names.filter((_, i) => coordinates.values[i * state.by.length + k] > own).length + 1;
    return `axis ${k}: ${own.toFixed(2)}, rank ${rank}`;
  });
  $("about").textContent = [data.names[index], ...entries, ...places].join("; ");
}

function thumbnail(parent, index, withName) {
  const button = add(parent, "button", { ariaLabel: data.names[index], onclick: () => pin(index) });
  const canvas = add(button, "canvas", { className: "thumb" });
  if (withName) button.append(data.names[index]);
  itemAt(index).then(item => draw(canvas, item));
}

const nUnstable = data.transformations.filter(({ stability, mate }) => stability?.stable === false && mate === null).length;
const folding = nUnstable > 1 && nUnstable < data.transformations.length;
const sliders = data.transformations.map(({ ends, clean, share, stability, mate, follows, effects, pairs }, k) => {
  const block = add($(stability?.stable === false && mate === null && folding ? "folded" : "controls"), "div", { className: "transformation", id: `transformation-${k}` });
  if (mate !== null && mate < k) $(`transformation-${mate}`).after(block);
  const output = add(block, "output", { ariaLive: "off" }), heading = add(block, "h3", { textContent: titleOf(k).replace(/, unstable$/, "") });
  if (stability?.stable === false) add(heading, "span", { className: "badge", textContent: mate === null ? "unstable" : `stable only as a plane, with ${mate}` });
  const slider = add(block, "input", { type: "range", min: -data.reach, max: data.reach, step: 0.1, autocomplete: "off", ariaLabel: `Transformation ${k}: ${data.transformations[k].name}` });
  const settle = () => { dragging = false; change({}, history.state === k, k); };
  // A touch moves the slider once it has gone sideways or has ended as a tap, and never as a scroll.
  slider.onpointerdown = ({ pointerType, clientX }) => lastTouch = pointerType === "touch" ? { x: clientX } : null;
  slider.onkeydown = () => lastTouch = null;
  slider.onpointermove = ({ clientX }) => { if (Math.abs(clientX - lastTouch?.x) > 10) lastTouch = null; };
  slider.onpointercancel = () => lastTouch &&= { x: NaN };
  slider.ontouchend = () => setTimeout(() => lastTouch = null);
  slider.onpointerup = () => { if (lastTouch?.value !== undefined) { state.by[k] = lastTouch.value; lastTouch = null; settle(); } };
  slider.oninput = () => {
    if (lastTouch) lastTouch.value = slider.valueAsNumber;
    else [dragging, state.by[k]] = [true, slider.valueAsNumber];
    show();
  };
  slider.onchange = () => lastTouch || settle();
  const [low, high] = clean.map(strength => `${50 + 50 * strength / data.reach}%`);
  add(block, "div", { className: "range" }).style.background = `linear-gradient(to right, #E69F00 ${low}, #eee ${low} ${high}, #E69F00 ${high})`;
  const labels = add(block, "p", { className: "ends note" });
  ends.forEach((end, side) => add(labels, "span", { textContent: side ? `${end} +${data.reach}` : `−${data.reach} ${end}` }));
  const details = add(block, "details", { className: "note" });
  add(details, "summary", { textContent: `${Math.round(100 * share)}% of the explained variation${follows ? `; follows ${follows}` : ""}` });
  if (stability) add(details, "p", { textContent: `Fitted again to two halves of the data, it came back with a cosine of ${stability.match.toFixed(2)}, where 1 is exactly.` });
  if (effects) add(details, "p", { textContent: effects });
  add(details, "p", { textContent: `Real pairs that differ most purely along it, chosen from all ${data.nPairs.toLocaleString("en")} pairs of the fit:` });
  details.addEventListener("toggle", () => pairs.forEach(([before, after]) => {
    const row = add(details, "div", { className: "pair" });
    thumbnail(row, before, true);
    row.append("→");
    thumbnail(row, after, true);
  }), { once: true });
  for (const axis of ["across", "up"]) $(axis).add(new Option(titleOf(k), k));
  return { slider, output, ends, clean };
});

async function takePhoto(file) {
  const picture = await createImageBitmap(file).catch(() => complain(`${file.name}: this browser cannot read it as an image.`));
  if (!picture) return;
  const { width, height } = picture, [high, wide] = data.model.shape, excess = width / height * high / wide;
  if (width * height > MOST_PIXELS) return complain(`${file.name}: it is past this page's limit of ${MOST_PIXELS / 1e6} megapixels; use the command below.`);
  const cut = Math.abs(Math.log(excess)) > Math.max(data.model.tolerance, Math.min(0.1, 0.5 / Math.min(high, wide)));
  const size = cut ? [width / Math.max(1, excess), height * Math.min(1, excess)].map(Math.round) : [width, height];
  $("cut").value = 0.5;
  ($("cut").onchange = () => {
    const corner = [width - size[0], height - size[1]].map(spare => spare * $("cut").value);
    const at = pixels => {
      const sides = size.map(side => Math.round(side * Math.min(1, Math.sqrt(pixels / size[0] / size[1])))).reverse();
      return { height: sides[0], width: sides[1], planes: planesOf(picture, ...corner, ...size, 3, sides) };
    };
    photo = { name: file.name, size, cut, at, preview: at(PREVIEW_PIXELS) };
    $("problem").hidden = true;
    if (cut) complain(`${file.name} is ${width} × ${height}, and is cut to the training images' proportions.`);
    change({});
  })();
}

if (warp && [1, 3].includes(data.model.shape[2])) {
  $("dropping").hidden = false;
  $("photo").onchange = ({ target }) => { if (target.files[0]) takePhoto(target.files[0]); target.value = ""; };
  document.ondragover = event => event.preventDefault();
  document.ondrop = event => { event.preventDefault(); if (event.dataTransfer.files[0]) takePhoto(event.dataTransfer.files[0]); };
}

$("save").onclick = async () => {
  dragging = false;
  await showPictures(null, true);
  const name = (photo?.name ?? data.names[state.item]).split("/").pop().replace(/\.\w+$/, "");
  $("moved").toBlob(blob => Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: `${name}-moved.png` }).click());
};
for (const button of document.querySelectorAll("[data-copies]"))
  button.onclick = () => {
    const field = $(button.dataset.copies);
    field?.select();
    navigator.clipboard?.writeText(field?.value ?? location.href.split("#")[0] + address()).then(() => {
      button.after($("copied"));
      $("copied").textContent = " Copied.";
    }, () => {});
  };

$("scatter").onclick = ({ offsetX, offsetY }) => pin(scatter.nearest(offsetX, offsetY));
$("scatter").onpointermove = ({ offsetX, offsetY }) => describe(scatter.nearest(offsetX, offsetY));
$("scatter").onpointerleave = () => describe(state.item);
$("scatter").onkeydown = event => {
  const direction = DIRECTIONS[event.key];
  if (!direction || event.altKey) return;
  event.preventDefault();
  const ahead = pixels => scatter.nearest(...[scatter.xs, scatter.ys].map((places, axis) => places[state.item] + pixels * direction[axis]), direction);
  pin(event.shiftKey && ahead(30) >= 0 ? ahead(30) : ahead(0), true);
};
$("pinned").onchange = ({ target: { value } }) => {
  const item = data.names.includes(value) ? data.names.indexOf(value) : data.names.findIndex(name => name.includes(value));
  $("unknown").textContent = item < 0 ? `No item is named like “${value}”.` : "";
  pin(item);
  show();
};
$("reset").onclick = () => change({ by: state.by.map(() => 0) });
$("look").onchange = ({ target }) => change({ look: target.checked });
$("colour").onchange = ({ target }) => change({ colour: target.value, highlight: -1 });
for (const id of ["across", "up", "highlight"]) $(id).onchange = ({ target }) => change({ [id]: +target.value });

document.title = $("title").textContent = `Transformations of ${data.title}`;
Object.assign($("verdict"), { textContent: data.verdict, className: data.verdict.includes("WARNING") ? "warning" : "" });
$("unit").textContent = (warp ? "Strength 1 is one standard deviation of the training images." : "Strength 1 moves an item by a fifth of the items' usual distance from their mean.")
  + " Where a slider's track is orange, results may ring or distort.";
$("count").textContent = `All ${data.names.length.toLocaleString("en")} items. Click or tap to pin one and move it; the arrow keys step between them, and further with Shift.`;
$("folded").hidden = !folding;
$("looking").hidden = !data.model.looks;
data.offered.forEach(index => thumbnail($("choices"), index));
columns.forEach(({ title }) => $("colour").add(new Option(title, title)));
// A browser restores its own idea of the controls after a return to the page, so ours comes last.
onpopstate = onhashchange = onpageshow = () => setTimeout(() => { plotted = null; readAddress(); });
onresize = showMap;
// Of a text box, a browser would show only the caret's line.
document.addEventListener("keyup", ({ key, target }) => key === "Tab" && target.scrollIntoView({ block: "nearest" }));
readAddress();
