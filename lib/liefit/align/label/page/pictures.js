// Fetches parts of the pictures, each with no more pixels than the screen can show.

const OVERVIEW_SIDE = 1600; // pixels
const LOSSLESS_PIXELS = 3e6; // up to which a part at full size comes as a PNG
const KEPT_PIXELS = 1.5e8;
const AT_ONCE = 3; // requests, so that the browser always has a connection left for saving

class Pictures {
  window = { low: 0, high: 1 }; // what shows as black and white, in shares of a picture's range
  #kept = new Map();
  #waiting = [];
  #running = 0;

  constructor(sizes) { this.sizes = sizes; }

  box(index) {
    const [width, height] = this.sizes[index];
    return { left: -0.5, top: -0.5, width, height };
  }

  holds(index, place, slack) { return distance(place, this.within(index, place)) <= slack; }

  /** Return a place to a hundredth of a pixel, and within the picture. */
  within(index, { x, y }) {
    const [width, height] = this.sizes[index];
    const tidy = (value, side) => Math.round(100 * clamp(value, 0, side - 1)) / 100;
    return { x: tidy(x, width), y: tidy(y, height) };
  }

  overview(index) {
    return this.layer(index, this.box(index), Math.ceil(Math.max(...this.sizes[index]) / OVERVIEW_SIDE));
  }

  /** Return what a viewer shows in more detail than the overview has, or null. */
  detail(index, viewer) {
    const shrink = Math.max(1, Math.floor(1 / (viewer.zoom * devicePixelRatio)));
    if (shrink >= Math.max(...this.sizes[index]) / OVERVIEW_SIDE) return null;
    const corners = [{ x: 0, y: 0 }, { x: viewer.size.width, y: viewer.size.height }];
    return this.layer(index, boxAround(corners.map(corner => viewer.toPicture(corner)), 0.1), shrink);
  }

  /** Return the surroundings of some points, from which all their close-ups are cut. */
  around(index, points) {
    const box = boxAround(points.filter(isPlaced), 0.3, Math.max(...this.sizes[index]) / 3);
    return this.layer(index, box, Math.ceil(Math.max(box.width, box.height) / OVERVIEW_SIDE));
  }

  /** Return a viewer's layer. Its edges lie on a coarse grid, so that a near box is the same one. */
  async layer(index, box, shrink) {
    const [width, height] = this.sizes[index], grid = 64 * shrink;
    const edge = (value, round, most) => clamp(grid * round((value + 0.5) / grid), 0, most);
    const [left, right] = [edge(box.left, Math.floor, width), edge(box.left + box.width, Math.ceil, width)];
    const [top, bottom] = [edge(box.top, Math.floor, height), edge(box.top + box.height, Math.ceil, height)];
    if (left >= right || top >= bottom) return null;
    const pixels = ((right - left) * (bottom - top)) / shrink ** 2;
    const exact = shrink === 1 && pixels <= LOSSLESS_PIXELS;
    const query = new URLSearchParams({ left, top, right, bottom, shrink, exact, ...this.window });
    const image = await this.#image(`picture/${index}?${query}`, pixels);
    return { image, left: left - 0.5, top: top - 0.5, width: image.width * shrink, height: image.height * shrink };
  }

  #image(address, pixels) {
    const entry = this.#kept.get(address) ?? { pixels, image: this.#fetch(address) };
    this.#kept.delete(address);
    this.#kept.set(address, entry);
    let total = [...this.#kept.values()].reduce((sum, own) => sum + own.pixels, 0);
    for (const [oldest, own] of this.#kept) {
      if (total > KEPT_PIXELS && this.#kept.delete(oldest)) total -= own.pixels;
    }
    return entry.image;
  }

  async #fetch(address) {
    if (++this.#running > AT_ONCE) await new Promise(start => this.#waiting.push(start));
    try {
      const image = element("img", { src: address });
      await new Promise((onload, onerror) => Object.assign(image, { onload, onerror }));
      return image;
    } catch {
      this.#kept.delete(address);
      throw new Error((await (await fetch(address)).json()).refusal);
    } finally {
      this.#running--;
      this.#waiting.pop()?.(); // the newest is the one that the user is waiting for
    }
  }
}
