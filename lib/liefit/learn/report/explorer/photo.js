// The user's own photos, which stay open so that Back finds them, and where the model lies on them.

const photos = new Map();  // by id
const awaitedPlaces = new Map();  // that addresses gave, of photos that were not open
// A place is the middle of the frame, across and down in shares of the photo, and then its zoom.
const FIRST_PLACE = [0.5, 0.5, 1];
const [LEAST_ZOOM, MOST_ZOOM] = [1 / 4, 32];
const QUICK_PIXELS = 2_000_000;  // of the copy that is drawn while dragging
// All that a move can reach, in shares of the frame.
const VIEW = warp && data.model.lens.box.map((share, i) => i < 2 ? Math.min(share, 0) : Math.max(share, 1));
const outline = Object.assign(new Image(), data.template && { src: data.template.outline });
let sharp = {};  // only one photo is kept at its full size

function allowedPlace([across, down, zoom]) {
  return [clamp(across, 0, 1), clamp(down, 0, 1), clamp(zoom, LEAST_ZOOM, MOST_ZOOM)].map(v => +v.toFixed(5));
}

// Where a whole training image would lie, as `liefit edit --frame` takes it. Zoom 1 holds all of the photo.
function frameOf({ size: [width, height] }, [across, down, zoom]) {
  const [high, wide] = data.model.shape, excess = width / height * high / wide;
  const halves = [Math.max(1, 1 / excess), Math.max(1, excess)].map(side => side / zoom / 2);
  return [across - halves[0], down - halves[1], across + halves[0], down + halves[1]].map(v => +v.toFixed(4));
}

// The part of the photo that is in view, as an item.
async function viewOf(photo, place, rough) {
  if (!rough && sharp.of !== photo) sharp = { of: photo, picture: await createImageBitmap(photo.file).catch(() => photo.quick) };
  const picture = rough ? photo.quick : sharp.picture, frame = frameOf(photo, place), view = within(frame, VIEW);
  const [high, wide] = data.model.shape, ratio = wide * (VIEW[2] - VIEW[0]) / high / (VIEW[3] - VIEW[1]);
  const pixels = Math.min(rough ? PREVIEW_PIXELS : SHOWN_PIXELS, ($("original").clientWidth * devicePixelRatio) ** 2 / ratio);
  const sides = [ratio, 1 / ratio].map(share => Math.round(Math.sqrt(share * pixels)));
  const edges = inverse(view).map((share, i) => clamp(share, 0, 1) * sides[i % 2]);
  const corner = edges.slice(0, 2).map(Math.ceil), [width, height] = corner.map((start, i) => Math.max(1, Math.floor(edges[i + 2]) - start));
  const part = within(view, [...corner, corner[0] + width, corner[1] + height].map((edge, i) => edge / sides[i % 2]));
  const [left, top, right, bottom] = within([0, 0, picture.width, picture.height], part);
  const planes = planesOf(picture, left, top, right - left, bottom - top, 3, [height, width]);
  return { height, width, planes, frame: within(inverse(part), frame), view: { size: sides.toReversed(), corner } };
}

function drawOutline(canvas) {
  const [left, top, right, bottom] = within([0, 0, canvas.width, canvas.height], inverse(VIEW));
  canvas.getContext("2d").drawImage(outline, left, top, right - left, bottom - top);
}

async function openPhoto(file) {
  // The address may be shared, so it holds a hash in place of the file's name.
  const id = [...`${file.name} ${file.size} ${file.lastModified}`].reduce((hash, letter) => (Math.imul(hash, 16777619) ^ letter.codePointAt(0)) >>> 0, 1).toString(36);
  if (!photos.has(id)) {
    $("chosen").textContent = `Opening ${file.name}…`;
    const picture = await createImageBitmap(file).catch(() => null);
    if (!picture) {
      show();
      return complain(`${file.name}: this browser cannot read it as an image. Save it as a PNG or a JPEG first.`);
    }
    const size = [picture.width, picture.height], factor = Math.min(1, Math.sqrt(QUICK_PIXELS / size[0] / size[1]));
    const [resizeWidth, resizeHeight] = size.map(side => Math.ceil(side * factor));
    const quick = await createImageBitmap(picture, { resizeWidth, resizeHeight, resizeQuality: "medium" });
    const photo = { id, file, size, quick, lastPlace: awaitedPlaces.get(id) ?? FIRST_PLACE };
    photo.button = add($("choices"), "button", { ariaLabel: file.name, onclick: () => change({ photo, place: photo.lastPlace }) });
    const small = size.map(side => Math.ceil(112 * side / Math.max(...size)));
    add(photo.button, "canvas", { className: "thumb", width: small[0], height: small[1] }).getContext("2d").drawImage(quick, 0, 0, ...small);
    photos.set(id, photo);
    sharp = { of: photo, picture };
  }
  photos.get(id).button.click();
  $("placing").scrollIntoView({ block: "nearest" });
  $("original").focus({ preventScroll: true });
}

function showPhoto() {
  const { photo, place } = state, canvas = $("original");
  for (const other of photos.values()) other.button.ariaPressed = other === photo;
  $("placing").hidden = !photo;
  canvas.classList.toggle("placing", !!photo);
  canvas.role = photo ? "application" : "img";
  canvas.ariaLabel = photo ? "Your photo. The arrow keys move it under the outline, and plus and minus zoom." : "The item as it is";
  canvas.nextElementSibling.textContent = photo ? "Original: drag to place" : "Original";
  if (!photo) return canvas.removeAttribute("tabindex");
  canvas.tabIndex = 0;
  photo.lastPlace = place;
  Object.assign($("zoom"), { value: Math.log2(place[2]), ariaValueText: `${place[2].toFixed(2)} times` });
}

if (data.template) {
  $("dropping").hidden = false;
  $("template").src = data.template.picture;
  $("photo").onchange = ({ target }) => { if (target.files[0]) openPhoto(target.files[0]); target.value = ""; };
  $("outlined").onchange = () => show();
  document.ondragover = event => event.preventDefault();
  document.ondrop = event => { event.preventDefault(); if (event.dataTransfer.files[0]) openPhoto(event.dataTransfer.files[0]); };
}
