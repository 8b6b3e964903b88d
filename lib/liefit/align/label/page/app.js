// What the page does for landmarks and for masks alike: it leads from picture to picture.

const pictures = new Pictures(SETTING.sizes);
const viewer = new Viewer($("picture"));
const store = new Store({
  apply: (data, change) => app.editor.apply(data, change),
  onChange: () => app.render(),
  onProgress: () => app.renderStatus(),
});
const sentence = text => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

/** Change a text only if it differs, or a screen reader would say it again. */
function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const app = {
  editor: null,
  index: null,
  tracing: null,
  showsSheet: false,
  dragging: false,
  isWaiting: false, // for the first proposals, to which the page then goes by itself
  isLoaded: false,
  complaint: null,
  skipped: new Set(),
  visited: [],

  open(index, remember = true) {
    if (remember && this.index !== null && index !== this.index) this.visited.push(this.index);
    Object.assign(this, { index, tracing: null, showsSheet: false, isWaiting: false, isLoaded: false, complaint: null });
    document.body.classList.remove("shows-sheet");
    viewer.update({ layers: [], crosshair: null });
    viewer.fit(this.editor.open());
    if (this.editor.isStarting) store.proposing = false;
    else if (!store.proposing) store.propose();
    this.loadPicture();
    this.render();
  },

  async loadPicture() {
    const { index } = this, { window } = pictures;
    const isCurrent = () => index === this.index && window === pictures.window;
    try {
      const overview = await pictures.overview(index);
      if (!isCurrent()) return;
      if (viewer.layers[0]?.image !== overview.image) viewer.update({ layers: [overview] });
      this.isLoaded = true;
      this.render();
      const { matrix } = viewer, detail = await pictures.detail(index, viewer);
      if (detail && isCurrent() && matrix === viewer.matrix) viewer.update({ layers: [overview, detail] });
    } catch (error) {
      if (isCurrent()) this.complain(error);
    }
  },

  /** The only annotated picture, if nothing was proposed from it: its annotation may be half made. */
  get unfinished() {
    const { examples } = store.data, isAlone = examples.length === 1 && SETTING.names.length > 1;
    return isAlone && ![...SETTING.names.keys()].some(this.editor.hasProposals) ? examples[0] : undefined;
  },

  get isFirst() { return !store.data.examples.length || store.data.titles?.length === 0 || this.index === this.unfinished; },

  /** The pictures that are not done, the likeliest to be wrong first and the skipped ones last. */
  get upcoming() {
    const open = store.data.queue.filter(picture => picture !== this.index && !this.editor.isDone(picture));
    return [...open.filter(picture => !this.skipped.has(picture)), ...[...this.skipped].filter(own => open.includes(own))];
  },

  accept() {
    const wasStarting = this.editor.isStarting;
    this.complaint = null;
    if (this.tracing) this.tracing.end();
    else if (this.showsSheet) this.editor.sheet.accept();
    else if (this.isLoaded && this.editor.accept()) {
      const [next] = this.upcoming;
      this.isWaiting = wasStarting && (next === undefined || !this.editor.hasProposals(next));
      if (!this.isWaiting && next !== undefined) this.open(next);
    }
    this.render();
  },

  skip() {
    const [next] = this.upcoming;
    this.skipped.delete(this.index);
    this.skipped.add(this.index);
    this.open(next ?? (this.index + 1) % SETTING.names.length);
  },

  back() {
    if (this.visited.length) this.open(this.visited.pop(), false);
  },

  trace(options) {
    this.tracing = new Tracing(options);
    this.render();
    return this.tracing;
  },

  /** Undo or redo, and show the picture on which that happens. */
  reverse(way) {
    if (way === "undo" && this.tracing) {
      if (!this.tracing.clicks.pop()) this.tracing = null;
    } else {
      const touched = new Set(store[way]().map(change => change.picture).filter(own => own !== undefined));
      if (touched.size === 1 && !touched.has(this.index) && !this.showsSheet) this.open([...touched][0]);
    }
    this.render();
  },

  complain: (error, renders = true) => {
    app.complaint = error.message;
    if (renders) app.render();
  },

  get advice() {
    if (this.tracing) return this.tracing.advice;
    if (this.isWaiting) return "The other pictures are being worked on. The first to check opens by itself.";
    const whenDone = this.upcoming.length ? "This picture is done." : `All pictures are done, and saved in ${SETTING.file}.`;
    return this.editor.advice ?? whenDone;
  },

  get action() {
    if (this.tracing) return this.tracing.action ?? "Accept";
    if (this.showsSheet) return "Accept this sheet";
    if (this.editor.isStarting) return "Done";
    return this.editor.isDone(this.index) ? "Next picture" : "Accept and go on";
  },

  render() {
    this.renderStatus();
    if (!store.data || this.dragging) return;
    const { editor, tracing } = this;
    if (this.index === null) {
      return this.open(store.data.examples.length ? (this.unfinished ?? this.upcoming[0] ?? 0) : SETTING.typical);
    }
    if (this.isWaiting && store.isSaved && !store.progress) {
      this.isWaiting = false;
      if (!tracing && !editor.isStarting && this.upcoming.length) return this.open(this.upcoming[0]);
    }
    document.body.classList.toggle("shows-sheet", this.showsSheet);
    editor.render();
    const { marks, lines } = editor.drawing;
    viewer.update({ marks: [...marks, ...(tracing?.marks ?? [])], lines: [...lines, ...(tracing?.lines ?? [])] });
    viewer.tool = this.isLoaded ? (tracing ?? editor) : {};
    viewer.canvas.ariaBusy = !this.isLoaded || Boolean(editor.isLoading);
    write("advice", this.advice);
    write("accept", this.action);
    $("accept").disabled = Boolean(tracing) && tracing.clicks.length < tracing.least;
    $("cancel").hidden = !tracing;
    $("back").disabled = !this.visited.length;
    $("undo").disabled = !store.history.length && !tracing;
    $("redo").disabled = !store.future.length;
    if ($("as-sheet")) [$("as-picture").ariaPressed, $("as-sheet").ariaPressed] = [!this.showsSheet, this.showsSheet];
    this.renderCounts();
  },

  renderCounts() {
    const done = SETTING.names.map((_, picture) => this.editor.isDone(picture));
    write("count", `${done.filter(Boolean).length} of ${done.length} pictures checked`);
    write("expected", this.editor.summary);
    [...$("pictures").options].forEach((option, picture) => {
      const text = SETTING.names[picture] + (done[picture] ? " ✓" : "");
      if (option.textContent !== text) option.textContent = text;
    });
    if ($("pictures").selectedIndex !== this.index) $("pictures").selectedIndex = this.index;
  },

  renderStatus() {
    const { progress, trouble, refusal, notes, isSaved } = store;
    write("saved", trouble ? "Not saving" : isSaved ? "Saved" : "Saving…");
    $("working").hidden = !progress || Boolean(trouble);
    write("task", progress?.task ?? "");
    $("progress").value = progress?.total ? progress.done / progress.total : 0;
    write("alert", [trouble, refusal, this.complaint].filter(Boolean).map(sentence).join(" "));
    write("notes", notes.join(" "));
  },
};

function setTones() {
  const [brightness, contrast] = [$("brightness").valueAsNumber, $("contrast").valueAsNumber];
  const middle = 0.5 - brightness / 2, half = 0.5 / 2 ** contrast;
  pictures.window = { low: middle - half, high: middle + half };
  app.loadPicture();
  if (app.showsSheet) app.editor.turnSheet(0);
}

/** Call `work` once a run of events has paused. */
function soon(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, 100);
  };
}

function onKey(event) {
  const { target } = event, key = event.key.toLowerCase();
  if (app.index === null || target.closest("dialog")) return;
  if (target.matches("input:not([type]), input[type=number]")) {
    if (key === "enter" || key === "escape") viewer.canvas.focus();
    return;
  }
  const isControl = target.matches("button, select, summary");
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    app.reverse(key === "y" || event.shiftKey ? "redo" : "undo");
  } else if (event.altKey || target.matches("select")) return;
  else if (key === "enter" && !isControl) event.repeat || app.accept();
  else if (key === "escape" && app.tracing) $("cancel").click();
  else if (key === "pagedown") app.showsSheet ? app.editor.turnSheet(1) : app.skip();
  else if (key === "pageup") app.showsSheet ? app.editor.turnSheet(-1) : app.back();
  else if (key === "0") $("fit").click();
  else if (key === "1") $("actual").click();
  else if (key === "h") viewer.update({ bare: true });
  else if (key === "?") $("keys").showModal();
  else if (app.editor.key(key)) app.render();
  else return;
  event.preventDefault();
}

app.editor = new Editor();
$("pictures").append(...SETTING.names.map(name => element("option", {}, name)));
$("pictures").onchange = () => app.open($("pictures").selectedIndex);
$("accept").onclick = () => app.accept();
$("skip").onclick = () => app.skip();
$("back").onclick = () => app.back();
$("undo").onclick = () => app.reverse("undo");
$("redo").onclick = () => app.reverse("redo");
$("cancel").onclick = () => Object.assign(app, { tracing: null }).render();
$("fit").onclick = () => viewer.fit(pictures.box(app.index));
$("actual").onclick = () => viewer.zoomBy(1 / viewer.zoom);
$("zoom-in").onclick = () => viewer.zoomBy(1.5);
$("zoom-out").onclick = () => viewer.zoomBy(1 / 1.5);
$("help").onclick = () => $("keys").showModal();
$("tones").oninput = $("tones").onreset = soon(setTones);
viewer.onView = soon(() => app.loadPicture());
addEventListener("keydown", onKey);
addEventListener("keyup", () => viewer.bare && viewer.update({ bare: false }));
addEventListener("pointerdown", () => (app.complaint = null));
addEventListener("beforeunload", event => store.isSaved || event.preventDefault());
// After a click on a button, the keys act on the picture again.
addEventListener("click", ({ target, detail }) => detail && target.closest("main button") && viewer.canvas.focus());
viewer.canvas.focus();
store.run();
