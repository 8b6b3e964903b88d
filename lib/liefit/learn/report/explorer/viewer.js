// The choice of an item, and the two pictures of it.

const move = (warp ? warpMover : linearMover)(data.model);
const PREVIEW_PIXELS = 90_000;  // of a photo, while it or a slider is being dragged
const SHOWN_PIXELS = 400_000;  // and after; it is saved whole
let shown = {}, drawing = null;

function pin(item, control) {
  if (item >= 0) change({ item, photo: null }, control);
}

function thumbnail(parent, index, withName) {
  const button = add(parent, "button", { ariaLabel: data.names[index], onclick: () => pin(index) });
  const canvas = add(button, "canvas", { className: "thumb" });
  if (withName) button.append(data.names[index]);
  itemAt(index).then(item => draw(canvas, item));
  return button;
}

const offeredButtons = data.offered.map(index => thumbnail($("choices"), index));

function showItem() {
  const { item, photo } = state;
  offeredButtons.forEach((button, i) => button.ariaPressed = !photo && data.offered[i] === item);
  const kept = data.offered.includes(item) || !data.items.reduced ? "" : ", shown from a reduced copy";
  $("chosen").textContent = photo
    ? `${photo.file.name}, ${photo.size.join(" × ")}`
    : `${data.names[item]} (${item < data.nTrain ? "a training item" : "held out of the fit"}${kept}). Pin any other in the embedding.`;
  drawing ??= new Promise(requestAnimationFrame).then(drawPictures);
  $("viewer").ariaBusy = true;
}

async function drawPictures() {
  const wanted = () => state.photo ? `${state.photo.id} ${state.place} ${dragging} ${innerWidth}` : state.item;
  while (shown.of !== wanted()) {  // the state may change while a picture is decoded
    const { item, photo, place } = state;
    shown = { of: wanted(), item: photo ? await viewOf(photo, place, dragging) : { ...await itemAt(item), coordinates: [...coordinates.at(item)] } };
  }
  drawing = null;
  const { item } = shown, moved = state.photo && !state.by.some(Boolean) ? item : move(item, state.by, state.look);
  const range = item.values && extent([...item.values, ...moved.values]);
  draw($("original"), item, range);
  if (state.photo && $("outlined").checked) drawOutline($("original"));
  draw($("moved"), moved, range);
  $("viewer").ariaBusy = false;
}
