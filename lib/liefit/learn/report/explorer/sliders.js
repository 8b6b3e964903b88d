// A slider for each transformation, with what is known of it.

// A touch moves a slider once it has gone sideways or has ended as a tap, and never as a scroll.
function onSlide(slider, moved, settle) {
  let touch;
  slider.onpointerdown = ({ pointerType, clientX }) => touch = pointerType === "touch" ? { x: clientX } : null;
  slider.onkeydown = () => touch = null;
  slider.onpointermove = ({ clientX }) => { if (Math.abs(clientX - touch?.x) > 10) touch = null; };
  slider.onpointercancel = () => touch &&= { x: NaN };
  slider.ontouchend = () => setTimeout(() => touch = null);
  slider.onpointerup = () => {
    if (touch?.value === undefined) return;
    moved(touch.value);
    touch = null;
    settle();
  };
  slider.oninput = () => {
    if (!touch) return moved(slider.valueAsNumber);
    touch.value = slider.valueAsNumber;
    show();
  };
  slider.onchange = () => touch || settle();
}

function headingOf(k) {
  const { name, column } = data.transformations[k];
  return (name === `transformation ${k}` ? name : `${k}: ${name}`) + (column === null ? "" : `, follows ${column}`);
}

const nUnstable = data.transformations.filter(({ stability, mate }) => stability?.stable === false && mate === null).length;
const folding = nUnstable > 1 && nUnstable < data.transformations.length;
const sliders = data.transformations.map(({ ends, clean, share, stability, mate, follows, effects, pairs }, k) => {
  const block = add($(stability?.stable === false && mate === null && folding ? "folded" : "controls"), "div", { className: "transformation", id: `transformation-${k}` });
  if (mate !== null && mate < k) $(`transformation-${mate}`).after(block);
  const output = add(block, "output", { ariaLive: "off" }), heading = add(block, "h3", { textContent: headingOf(k) });
  if (stability?.stable === false) add(heading, "span", { className: "badge", textContent: mate === null ? "unstable" : `stable only as a plane, with ${mate}` });
  const slider = add(block, "input", { type: "range", min: -data.reach, max: data.reach, step: 0.1, autocomplete: "off", ariaLabel: `Transformation ${headingOf(k)}` });
  onSlide(slider, strength => {
    [dragging, state.by[k]] = [true, strength];
    $("copied").replaceChildren();
    show();
  }, () => {
    dragging = false;
    change({}, `slider ${k}`);
  });
  const [low, high] = clean.map(strength => `${50 + 50 * strength / data.reach}%`);
  add(block, "div", { className: "range" }).style.background = `linear-gradient(to right, #E69F00 ${low}, #eee ${low} ${high}, #E69F00 ${high})`;
  const labels = add(block, "p", { className: "ends note" });
  ends.forEach((end, side) => add(labels, "span", { textContent: side ? `${end} +${data.reach}` : `−${data.reach} ${end}` }));
  const details = add(block, "details", { className: "note" });
  add(details, "summary", { textContent: `${Math.round(100 * share)}% of the explained variation${follows ? `; follows ${follows}` : ""}` });
  if (stability) add(details, "p", { textContent: `Fitted again to two halves of the data, it came back with a cosine of ${stability.match.toFixed(2)}, where 1 is exactly.` });
  if (effects) add(details, "p", { textContent: effects });
  const allPairs = `the fit's ${data.nPairs.toLocaleString("en")} pairs`;
  add(details, "p", { textContent: pairs.length ? `Real pairs that differ more along it than along any other, from ${allPairs}:` : `None of ${allPairs} was found to differ most along it.` });
  details.addEventListener("toggle", () => pairs.forEach(([before, after]) => {
    const row = add(details, "div", { className: "pair" });
    thumbnail(row, before, true);
    row.append("→");
    thumbnail(row, after, true);
  }), { once: true });
  return { slider, output, ends, clean };
});

function showSliders() {
  sliders.forEach(({ slider, output, ends, clean }, k) => {
    if (state.by[k] && slider.closest("#folded")) $("folded").open = true;
    const strength = slider.value = state.by[k], rough = strength < clean[0] || strength > clean[1];
    output.value = `${rough ? "past the clean range, " : ""}${strength > 0 ? "+" : ""}${strength.toFixed(1)}`;
    slider.ariaValueText = strength ? `${output.value}, ${ends[+(strength > 0)]}` : "0";
  });
  $("look").checked = state.look;
}

$("reset").onclick = () => change({ by: state.by.map(() => 0) });
$("look").onchange = ({ target }) => change({ look: target.checked });
$("looking").hidden = !data.model.looks;
$("folded").hidden = !folding;
$("unit").textContent = (warp ? "Strength 1 is one standard deviation of the training images." : "Strength 1 moves an item by a fifth of the items' usual distance from their mean.")
  + " Where a slider's track is orange, results may ring or distort.";
