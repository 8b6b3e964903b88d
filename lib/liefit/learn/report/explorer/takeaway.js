// The moved picture as a file, and the command and the Python that make it.

const MOST_SAVED = 25_000_000;  // pixels; a browser's tab may run out of memory past it

// The height follows from the rounded width, or a small box would lose the model's proportions.
function pixelBox(photo, frame) {
  const [left, top, right] = within([0, 0, ...photo.size], frame).map(Math.round), [high, wide] = data.model.shape;
  return [left, top, right, top + Math.round((right - left) * high / wide)];
}

function showCode() {
  const { photo, place, by } = state, [model, images] = data.paths, frame = photo && frameOf(photo, place);
  const quoted = text => /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
  const paths = [model, photo?.file.name ?? images].map(path => quoted(path.replace(/^-/, "./-")));
  const moves = by.flatMap((strength, k) => strength ? [`--by ${k}=${strength}`] : []), look = warp && state.look;
  const options = [moves.join(" ") || "--by 0=0", look && "--look", photo && `--frame ${frame.join(" ")}`].filter(Boolean);
  $("command").value = `liefit edit ${paths.join(" ")} ${options.join(" ")} --out edited`;
  $("command-label").textContent = photo ? "For this photo, at full size. Run it in the photo's folder" : "For your files, at full size";
  const reading = photo ? [
    `photo = ImageOps.exif_transpose(Image.open(${JSON.stringify(photo.file.name)})).convert("${data.model.shape[2] === 1 ? "L" : "RGB"}")`,
    `images = [photo.crop((${pixelBox(photo, frame).join(", ")}))]  # the part that you placed`,
  ] : [`images = liefit.read_images(${JSON.stringify(images)}, like=model)`];
  $("python").value = [
    "import liefit",
    ...photo ? ["from PIL import Image, ImageOps"] : [],
    `model = liefit.load(${JSON.stringify(model)})${photo ? ".set_params(place=False)" : ""}`,
    ...reading,
    `moved = model.move(images, [${by.join(", ")}]${look ? ", look=True" : ""})`,
  ].join("\n");
  const tooLarge = !!photo && photo.size[0] * photo.size[1] > MOST_SAVED;
  $("too-large").hidden = !tooLarge;
  $("save").disabled = tooLarge;
}

// This runs in a worker, so that the page stays alive meanwhile.
async function moveWholePhoto({ data: { model, file, frame, by, look } }) {
  const picture = await createImageBitmap(file), { height, width } = picture;
  const moved = warpMover(model)({ height, width, frame, planes: planesOf(picture, 0, 0, width, height, 3) }, by, look);
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(pixelsOf(moved), 0, 0);
  postMessage(await canvas.convertToBlob());
}

function movedPhoto({ photo, place, by, look }) {
  const source = `${$("numerics").textContent}; onmessage = event => (${moveWholePhoto})(event).catch(reportError);`;
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  worker.postMessage({ model: data.model, file: photo.file, frame: frameOf(photo, place), by, look });
  return new Promise((resolve, reject) => {
    worker.onmessage = event => resolve(event.data);
    worker.onerror = event => { event.preventDefault(); reject(event); };
  }).finally(() => worker.terminate());
}

async function movedItem() {
  await drawing;
  return new Promise(resolve => $("moved").toBlob(resolve));
}

$("save").onclick = async () => {
  if (!$("saving").hidden) return;
  const name = `${(state.photo?.file.name ?? data.names[state.item]).split("/").pop().replace(/\.\w+$/, "")}-moved.png`;
  $("saved").textContent = "";
  $("saving").hidden = false;
  try {
    const blob = await (state.photo ? movedPhoto(state) : movedItem());
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name }).click();
    $("saved").textContent = `${name} is with your downloads.`;
  } catch {
    $("saved").textContent = `This browser could not make ${name}. Use the command below.`;
  }
  $("saving").hidden = true;
};

for (const button of document.querySelectorAll("[data-copies]"))
  button.onclick = async () => {
    const field = $(button.dataset.copies);
    field?.select();
    button.after($("copied"));
    try {
      await navigator.clipboard.writeText(field?.value ?? location.href.split("#")[0] + address());
      $("copied").textContent = " Copied.";
    } catch {
      $("copied").textContent = ` The browser would not copy it. Copy it from ${field ? "the box" : "the address bar"} yourself.`;
    }
  };
$("too-large").textContent = `This page saves photos of up to ${MOST_SAVED / 1e6} megapixels. For this one, use the command below.`;
