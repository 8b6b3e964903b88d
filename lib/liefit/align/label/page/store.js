// The page's copy of the annotations. A change shows at once, and is sent to the disk at once.
// Each change has a `before` and an `after`, so it is undone by exchanging the two.

const POLL = { busy: 300, idle: 1500 }; // milliseconds

class Store {
  data = null;
  progress = null;
  notes = [];
  trouble = null; // why nothing can be saved now
  refusal = null; // why the last change was not
  proposing = true; // whether a change asks for new proposals
  history = [];
  future = [];
  #revision = -1;
  #unsaved = [];
  #asked = false;
  #wake = () => {};

  /** `apply(data, change)` makes a change as the server will. */
  constructor({ apply, onChange, onProgress }) { Object.assign(this, { apply, onChange, onProgress }); }

  get isSaved() { return !this.#unsaved.length; }

  /** Make changes that are undone together, and with the last ones if they are of the same `run`. */
  change(changes, run = null) {
    if (!changes.length || !this.#send(changes)) return;
    if (run && this.history.at(-1)?.run === run) this.history.at(-1).changes.push(...changes);
    else this.history.push({ changes: [...changes], run });
    this.future = [];
    this.onChange();
  }

  undo() { return this.#reverse(this.history, this.future); }
  redo() { return this.#reverse(this.future, this.history); }

  propose() {
    this.proposing = this.#asked = true;
    this.progress ??= { task: "Proposing" };
    this.#wake();
  }

  async saved() {
    while (!this.isSaved) await new Promise(done => setTimeout(done, 20));
  }

  async run() {
    for (;;) {
      const state = () => [this.#revision, this.isSaved, !this.progress].join(), before = state();
      await this.#exchange();
      // Drawing at every poll would take the processor from the proposals.
      if (state() === before) this.onProgress();
      else this.onChange();
      if (this.trouble || (this.isSaved && !this.#asked && this.#revision >= 0)) {
        await new Promise(done => setTimeout((this.#wake = done), this.progress ? POLL.busy : POLL.idle));
      }
    }
  }

  #send(changes) {
    if (this.trouble) return false;
    this.refusal = null;
    for (const change of changes) this.apply(this.data, change);
    this.#unsaved.push(...changes);
    this.#wake();
    return true;
  }

  #reverse(from, to) {
    if (!from.length) return [];
    const changes = from.at(-1).changes.map(own => ({ ...own, before: own.after, after: own.before })).reverse();
    if (!this.#send(changes)) return [];
    from.pop();
    to.push({ changes });
    return changes;
  }

  async #exchange() {
    const changes = [...this.#unsaved], sends = changes.length || this.#asked;
    const body = JSON.stringify({ changes, propose: this.proposing });
    const request = sends ? { method: "POST", headers: { "Content-Type": "application/json" }, body } : {};
    let answer;
    try {
      this.#asked = false;
      answer = await (await fetch(`${sends ? "changes" : "state"}?known=${this.#revision}`, request)).json();
    } catch {
      const lost = changes.length ? "your last change is not saved" : "all that you did is saved";
      this.trouble = `liefit does not answer, and ${lost}. Run the same command again, and open the address that it prints`;
      return;
    }
    if (answer.refusal) {
      this.trouble = sends ? null : answer.refusal;
      // What came later was built on the refused change.
      Object.assign(this, { refusal: answer.refusal, future: [] });
      this.history = this.history.filter(entry => !entry.changes.some(own => this.#unsaved.includes(own)));
      this.#unsaved = [];
      this.#revision = -1;
      return;
    }
    this.#unsaved.splice(0, changes.length);
    this.#revision = answer.revision;
    Object.assign(this, { notes: answer.notes, trouble: answer.trouble });
    if (!this.#asked) this.progress = answer.progress;
    if (!answer.data) return;
    this.data = answer.data;
    for (const change of this.#unsaved) this.apply(this.data, change);
  }
}
