// Curves, whose semilandmarks are the last points of each picture.

const CURVE_STEPS = 24; // between two clicks
const mix = (a, b, share) => ({ x: a.x + share * (b.x - a.x), y: a.y + share * (b.y - a.y) });

/** Return each curve's places among the titles. */
function curveColumns({ titles, curves }) {
  let start = titles.length - curves.reduce((sum, count) => sum + count, 0);
  return curves.map(count => Array.from({ length: count }, () => start++));
}

/** Return many places on a smooth line through a few. Its pieces are Hermite's, timed by length. */
function smoothLine(clicks) {
  const places = clicks.filter((place, k) => !k || distance(place, clicks[k - 1]) > 0);
  const chord = k => {
    const length = distance(places[k], places[k + 1]);
    return { length, x: (places[k + 1].x - places[k].x) / length, y: (places[k + 1].y - places[k].y) / length };
  };
  // The direction of the parabola through a place and its two nearest neighbours.
  const heading = k => {
    if (places.length === 2) return chord(0);
    if (k === 0) return mix(heading(1), chord(0), 2);
    if (k === places.length - 1) return mix(heading(k - 1), chord(k - 1), 2);
    const [before, after] = [chord(k - 1), chord(k)];
    return mix(before, after, before.length / (before.length + after.length));
  };
  const pieces = places.slice(1).flatMap((end, k) => {
    const start = places[k], length = distance(start, end), [out, into] = [heading(k), heading(k + 1)];
    return Array.from({ length: CURVE_STEPS }, (_, step) => {
      const t = (step + 1) / CURVE_STEPS, rest = 1 - t;
      const along = axis =>
        rest ** 2 * ((1 + 2 * t) * start[axis] + t * length * out[axis]) +
        t ** 2 * ((1 + 2 * rest) * end[axis] - rest * length * into[axis]);
      return { x: along("x"), y: along("y") };
    });
  });
  return [...places.slice(0, 1), ...pieces];
}

/** Return `count` places at equal distances along the smooth line through the clicks. */
function evenlySpaced(clicks, count) {
  const line = smoothLine(clicks), lengths = [0];
  for (let k = 1; k < line.length; k++) lengths.push(lengths[k - 1] + distance(line[k - 1], line[k]));
  return Array.from({ length: count }, (_, number) => {
    const wanted = lengths.at(-1) * (number / (count - 1)), k = lengths.findIndex(length => length >= wanted);
    if (k < 1) return line[0];
    return mix(line[k - 1], line[k], (wanted - lengths[k - 1]) / (lengths[k] - lengths[k - 1]));
  });
}
