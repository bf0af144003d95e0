// The library's formulas at the sliders' values, and the part of each slider that lies in the domain.

// Numbers are whole multiples of 10^-400. Doubles would lose an expanded polynomial to cancellation, and would take
// p = 0.7, q = 0.3 to be inside p + q < 1.
const PLACES = 400;
const ONE = 10n ** BigInt(PLACES);
const toDouble = (x) => Number(`${x}e-${PLACES}`);

function fromDouble(x) {
  if (!Number.isFinite(x)) throw new RangeError("The formula has no value here.");
  const [digits, exponent] = x.toExponential().split("e");
  const [whole, fraction = ""] = digits.split(".");
  return BigInt(whole + fraction) * 10n ** BigInt(PLACES + Number(exponent) - fraction.length);
}

const times = (a, b) => (a * b) / ONE;

function power(base, exponent) {
  if (exponent % ONE) return fromDouble(toDouble(base) ** toDouble(exponent));
  if (exponent < 0n) return (ONE * ONE) / power(base, -exponent);
  return [...(exponent / ONE).toString(2)].reduce((x, bit) => times(times(x, x), bit === "1" ? base : ONE), ONE);
}

const OPERATIONS = {
  Add: (xs) => xs.reduce((a, b) => a + b),
  Mul: (xs) => xs.reduce(times),
  Pow: ([a, b]) => power(a, b),
  Abs: ([a]) => (a < 0n ? -a : a),
  Min: (xs) => xs.reduce((a, b) => (a < b ? a : b)),
  Max: (xs) => xs.reduce((a, b) => (a > b ? a : b)),
  And: (xs) => xs.every(Boolean),
  Or: (xs) => xs.some(Boolean),
  Not: ([a]) => !a,
  "<": ([a, b]) => a < b,
  "<=": ([a, b]) => a <= b,
  ">": ([a, b]) => a > b,
  ">=": ([a, b]) => a >= b,
  "==": ([a, b]) => a === b,
  "!=": ([a, b]) => a !== b,
};

function evaluate([operation, ...parts], point) {
  if (operation === "ratio") return (BigInt(parts[0]) * ONE) / BigInt(parts[1]);
  if (operation === "parameter") return fromDouble(point[parts[0]]);
  const values = parts.map((part) => evaluate(part, point));
  return operation in OPERATIONS ? OPERATIONS[operation](values) : fromDouble(Math[operation](toDouble(values[0])));
}

const valueAt = (tree, point) => toDouble(evaluate(tree, point));
const moved = (point, k, value) => point.map((old, place) => (place === k ? value : old));

function isInside(point) {
  try {
    return evaluate(chain.domain.tree, point);
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

// The last value of parameter k inside the domain, going in a direction. Where there is no last, a generous one.
function edge(point, k, direction) {
  const size = Math.max(1, Math.abs(point[k]));
  let inside = point[k];
  let outside = inside + direction * 200 * size;
  if (isInside(moved(point, k, outside))) return direction * Math.ceil(Math.max(5, 2 * size));
  for (let halvings = 0; halvings < 50; halvings++) {
    const middle = (inside + outside) / 2;
    if (isInside(moved(point, k, middle))) inside = middle;
    else outside = middle;
  }
  return inside;
}

// The scale of slider k: what the parameter can reach from each preset, also with all the others low, or high.
function scaleOf(k) {
  const pushed = (start, direction) =>
    start.reduce((point, old, other) => {
      const next = moved(point, other, old + 0.9999 * (edge(point, other, direction) - old));
      return other !== k && isInside(next) ? next : point;
    }, start);
  const points = chain.presets.flatMap(([, point]) => [point, pushed(point, -1), pushed(point, 1)]);
  const ends = points.flatMap((point) => [edge(point, k, -1), edge(point, k, 1)]);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const places = Math.max(0, Math.ceil(-Math.log10((high - low || 1) / 400)));
  const rounded = (x) => Number(x.toFixed(places));
  return { min: rounded(low), max: rounded(high), step: rounded(10 ** -places), rounded };
}

// The point with parameter k as near to the wanted value as the domain allows.
function nearest(point, k, wanted, scale) {
  const back = Math.sign(point[k] - wanted) * scale.step;
  for (let value = wanted; (point[k] - value) * back > 0; value = scale.rounded(value + back)) {
    if (isInside(moved(point, k, value))) return moved(point, k, value);
  }
  return point;
}
