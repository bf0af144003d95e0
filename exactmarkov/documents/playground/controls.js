// What the buttons and sliders do, and the table of formulas.

const SKIPPED = 1000;
const TIME = chain.continuous ? "<i>t</i>" : "<i>n</i>";
let point = chain.presets[0]?.[1] ?? [];
let isCrowd = false;
let isPlaying = false;
let progress = 1; // How far the last move has been shown, from 0 to 1.
let run, averages, tableKey;

const speed = () => 10 ** byId("speed").valueAsNumber;
const beside = (input) => input.nextElementSibling;
const decimal = (x) => (Number.isNaN(x) ? "–" : x.toFixed(3));
const brief = (x) => String(Number(x.toPrecision(6))).replace("-", "−");

const sliders = chain.parameters.map((name, k) => {
  const scale = scaleOf(k);
  const input = element("input", { type: "range", min: scale.min, max: scale.max, step: scale.step });
  input.addEventListener("input", () => restart(nearest(point, k, input.valueAsNumber, scale)));
  const label = element("span", { class: "math" }, formula(name));
  byId("sliders").append(element("label", { class: "slider" }, label, input, element("output", {})));
  return input;
});

const presetButtons = chain.presets.map(([name, values]) => {
  const button = byId("presets").appendChild(element("button", {}, name));
  button.addEventListener("click", () => restart(values));
  return button;
});

function restart(newPoint = point) {
  point = newPoint;
  const [motion, start] = [motionAt(point), byId("start").selectedIndex];
  run = isCrowd ? new Crowd(motion, start, byId("length").valueAsNumber) : new OneWalker(motion, start);
  averages = chain.averages.map((shares) => shares.map(({ tree }) => valueAt(tree, point)));
  progress = 1;
  drawArrows(motion.values);
  showSettings();
  showRun();
}

function showSettings() {
  sliders.forEach((input, k) => ([input.value, beside(input).value] = [point[k], brief(point[k])]));
  presetButtons.forEach((button, k) => (button.ariaPressed = chain.presets[k][1].every((x, i) => x === point[i])));
  const derived = chain.derived.map(({ html, tree }) => formula(`${html} = ${brief(valueAt(tree, point))}`));
  byId("derived").replaceChildren(...derived.map((line) => element("span", { class: "line" }, line)));
  [byId("one").ariaPressed, byId("many").ariaPressed] = [!isCrowd, isCrowd];
  byId("length-row").hidden = !isCrowd;
  beside(byId("length")).innerHTML = `${TIME} = ${shown(byId("length").valueAsNumber * run.motion.tick)}`;
  beside(byId("speed")).value = `${Math.round(speed())} a second`;
  byId("skip").textContent = isCrowd ? "To the end" : `+${shown(SKIPPED)}`;
  byId("caption").textContent = isCrowd
    ? "Share of the walkers (dots) and exact probability (lines)"
    : "Share of the time so far (lines) and in the long run (dashed)";
}

function showRun() {
  const average = chain.averageOf[run.origin];
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  byId("clock").innerHTML = `${TIME} = ${shown(run.ticks * run.motion.tick)}`;
  drawChart(run, averages[average]);
  drawWalkers(run, progress);
  if (tableKey !== (tableKey = `${isCrowd} ${average} ${isCrowd && run.origin}`)) buildTable(average);
  const columns = { observed: run.shares, exact: run.exact?.[run.ticks], limit: averages[average] };
  for (const [name, values] of Object.entries(columns)) {
    byId("table").querySelectorAll(`.${name}`).forEach((cell, i) => (cell.textContent = decimal(values[i])));
  }
}

function buildTable(average) {
  const isStationary = chain.averages.length === 1 || !chain.transient.includes(run.origin);
  const laws = isCrowd && chain.laws?.[run.origin];
  const number = (name) => () => element("td", { class: name });
  const math = (html) => element("td", { class: "math" }, formula(html));
  const columns = [
    [isCrowd ? "Share of walkers" : "Share of time", number("observed")],
    isCrowd && [`Probability at ${TIME}`, number("exact")],
    laws && ["Formula", (i) => math(laws[i])],
    [isStationary ? "Stationary π" : "Expected in the long run", number("limit")],
    ["Formula", (i) => math(chain.averages[average][i].html)],
  ].filter(Boolean);
  const swatch = (i) => element("span", { class: "swatch", style: `background: ${colour(i)}` });
  const row = (i) => element("tr", {}, element("th", {}, swatch(i), chain.states[i]), ...columns.map(([, cell]) => cell(i)));
  const headings = ["State", ...columns.map(([heading]) => heading)].map((html) => element("th", {}, formula(html)));
  byId("table").replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...perState(row)));
}

function advance(steps) {
  for (let k = 0; k < steps && !run.isOver; k++) run.step();
  isPlaying &&= !run.isOver;
  showRun();
}

let lastFrame = 0;
function animate(now) {
  const isMoving = progress < 1;
  // A hidden tab gets no frames, and should not catch up when it is shown again.
  progress += (speed() * Math.min(now - lastFrame, 100)) / 1000;
  lastFrame = now;
  if (isPlaying && progress >= 1) {
    const steps = Math.floor(progress);
    progress -= steps;
    advance(steps);
  } else if (isMoving) drawWalkers(run, progress);
  progress = Math.min(progress, 1);
  requestAnimationFrame(animate);
}

function chooseMode(crowd) {
  [isCrowd, isPlaying] = [crowd, false];
  restart();
}

const ACTIONS = {
  one: () => chooseMode(false),
  many: () => chooseMode(true),
  reset: () => chooseMode(isCrowd),
  play() {
    isPlaying = !isPlaying;
    run.isOver ? restart() : showRun();
  },
  step() {
    [isPlaying, progress] = [false, run.isOver ? 1 : 0];
    advance(1);
  },
  skip() {
    progress = 1;
    advance(SKIPPED);
  },
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);
byId("start").addEventListener("change", () => restart());
byId("length").addEventListener("input", () => restart());
byId("speed").addEventListener("input", showSettings);

byId("start").append(...chain.states.map((name) => element("option", {}, name)));
byId("start").selectedIndex = chain.transient[Math.floor(chain.transient.length / 2)] ?? 0;
byId("parameters").hidden = !chain.parameters.length && !chain.derived.length;
if (chain.domain.tree.length > 1) byId("domain").append("The sliders keep to ", formula(chain.domain.html), ".");
drawDiagram();
restart();
requestAnimationFrame(animate);
