// Close-ups of one landmark from many pictures, each turned so that the thing lies the same way.

const CLOSE_UP = 0.22; // of the thing's length, which a close-up shows
const CLEARLY_MIRRORED = 1.05; // times the agreement without a flip

const $ = id => document.getElementById(id);
const isPlaced = point => point?.x != null;

/** Make an element. Its children may be text, which stays text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Return the turn, scale and flip that lay a picture's points on the reference's most nearly. */
function poseOf(points, reference) {
  const shared = [...points.keys()].filter(k => isPlaced(points[k]) && isPlaced(reference[k]));
  const [from, to] = [points, reference].map(own => {
    const mean = axis => shared.reduce((sum, k) => sum + own[k][axis], 0) / shared.length;
    const [x, y] = [mean("x"), mean("y")];
    return shared.map(k => ({ x: own[k].x - x, y: own[k].y - y }));
  });
  const sum = term => from.reduce((total, own, k) => total + term(own, to[k]), 0);
  const [spread, theirSpread] = [sum(a => a.x ** 2 + a.y ** 2), sum((_, b) => b.x ** 2 + b.y ** 2)];
  if (!spread || !theirSpread) return new DOMMatrix();
  const [plain, flipped] = [1, -1].map(hand => {
    const cosine = sum((a, b) => hand * a.x * b.x + a.y * b.y), sine = sum((a, b) => hand * a.x * b.y - a.y * b.x);
    return { hand, agreement: Math.hypot(cosine, sine), degrees: (Math.atan2(sine, cosine) * 180) / Math.PI };
  });
  const { hand, degrees } = flipped.agreement > CLEARLY_MIRRORED * plain.agreement ? flipped : plain;
  return new DOMMatrix().scale(Math.sqrt(theirSpread / spread)).rotate(degrees).scale(hand, 1);
}

/** Centre a viewer on one of a picture's points, in the pose of the reference. */
function closeUp(viewer, points, k, reference, share = CLOSE_UP) {
  const { width, height } = boxAround(reference.filter(isPlaced));
  const side = share * Math.max(width, height, 150);
  const box = { left: points[k].x - side / 2, top: points[k].y - side / 2, width: side, height: side };
  viewer.fit(box, poseOf(points, reference));
}
