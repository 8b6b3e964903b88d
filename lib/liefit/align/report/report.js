// Opens a report's pictures in the viewer, and lays out the close-ups of one landmark.

const MOST_CLOSE_UPS = 60;
const viewer = new Viewer($("large"));

/** A card's image covers the box in its data, or else its own pixels. */
async function layerOf(image, box) {
  image.loading = "eager";
  await image.decode();
  return { image, ...(box ?? { left: -0.5, top: -0.5, width: image.naturalWidth, height: image.naturalHeight }) };
}

async function enlarge(button) {
  const { box, marks = [] } = JSON.parse(button.dataset.view || "{}"), image = button.querySelector("img");
  const layer = await layerOf(image, box);
  $("large-name").textContent = image.alt;
  $("enlarged").showModal();
  viewer.update({ layers: [layer], marks: marks.filter(isPlaced) });
  viewer.fit(layer);
  viewer.canvas.focus();
}

function showCloseUps() {
  const k = $("landmark").selectedIndex;
  const cards = [...document.querySelectorAll("[data-view]")].map(button => ({ button, ...JSON.parse(button.dataset.view) }));
  const having = cards.filter(card => isPlaced(card.marks[k])).sort((a, b) => b.marks[k].share - a.marks[k].share);
  const example = having.find(card => card.marks[k].kind === "clicked");
  const shown = [...new Set([example ?? having[0], ...having])].slice(0, Math.min(MOST_CLOSE_UPS, having.length));
  $("sheet").replaceChildren(...shown.map(({ button, box, marks }) => {
    const image = button.querySelector("img"), canvas = element("canvas", { role: "img", ariaLabel: image.alt });
    const own = new Viewer(canvas, true);
    layerOf(image, box).then(layer => own.update({ layers: [layer], marks: [{ ...marks[k], text: "" }] }));
    closeUp(own, marks, k, shown[0].marks);
    return element("figure", { onclick: () => enlarge(button) }, canvas, element("small", {}, image.alt));
  }));
}

for (const button of document.querySelectorAll("button.stack")) button.onclick = () => enlarge(button);
$("closer").onclick = () => viewer.zoomBy(1.5);
$("further").onclick = () => viewer.zoomBy(1 / 1.5);
if ($("landmark")) $("landmark").onchange = $("close-ups").ontoggle = showCloseUps;
if ($("blinking")) $("blinking").checked = !matchMedia("(prefers-reduced-motion: reduce)").matches;
