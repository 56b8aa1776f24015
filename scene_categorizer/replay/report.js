"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PALETTE = ["#d55e00", "#e6b422", "#009e73", "#0072b2", "#3b3355", "#cc79a7", "#56b4e9", "#8c6d31"];
const LEFT = 86, ROW = 26, CURVE = 44;
const whole = [0, Math.max(data.end, 0.1)];
const topSpeed = data.speed.reduce((a, b) => Math.max(a, b ?? 0), 1);
let shown = whole, pointer = 0, dragged = null;

function colour(index) {
  if (index < 0) return "#eceef1";
  if (index === data.names.length - 1) return "#9aa1ab";
  return PALETTE[index] ?? `hsl(${index * 47} 55% 50%)`;
}

// The last index whose time is not after `time`.
function before(times, time) {
  let low = 0, high = times.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time) low = middle; else high = middle - 1;
  }
  return low;
}

const valueAt = ([times, values], time) => values[before(times, time)];

function pictureAt(time) {
  const [times, urls] = data.pictures, index = before(times, time);
  return urls[times[index + 1] - time < time - times[index] ? index + 1 : index];
}

function cleared(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

function drawTimeline() {
  const canvas = byId("timeline"), pen = cleared(canvas), width = canvas.clientWidth;
  const x = (time) => LEFT + (width - LEFT) * Math.min(1, Math.max(0, (time - shown[0]) / (shown[1] - shown[0])));
  const write = (text, left, top) => { pen.fillStyle = "#4b5563"; pen.fillText(text, left, top); };
  let y = 0;
  const band = (title, [times, values], fill) => {
    write(title, 0, y + 16);
    values.forEach((value, i) => {
      const start = x(times[i]), end = x(times[i + 1] ?? whole[1]);
      pen.fillStyle = fill(value);
      if (end > start) pen.fillRect(start, y, end - start + 0.5, ROW - 4);
    });
    y += ROW;
  };
  const curve = (title, values, top) => {
    write(title, 0, y + 24);
    pen.fillStyle = "#f7f8fa";
    pen.fillRect(LEFT, y, width, CURVE - 4);
    pen.beginPath();
    for (let i = before(data.times, shown[0]); i <= before(data.times, shown[1]); i++) {
      const point = [x(data.times[i]), y + 2 + (CURVE - 8) * (1 - values[i] / top)];
      if (values[i] !== null) values[i - 1] === null ? pen.moveTo(...point) : pen.lineTo(...point);
    }
    pen.stroke();
    y += CURVE;
  };
  for (const [title, values] of Object.entries(data.bands)) band(title, values, colour);
  band("landmark", data.landmarks, (name) => (name === "none" ? colour(-1) : "#1d2430"));
  curve("confidence", data.confidence, 1);
  curve(`0–${topSpeed.toFixed(0)} m/s`, data.speed, topSpeed);
  const rough = (shown[1] - shown[0]) / 10, power = 10 ** Math.floor(Math.log10(rough));
  const tick = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  for (let time = Math.ceil(shown[0] / tick) * tick; time < shown[1] - tick / 3; time += tick) {
    write(`${+time.toFixed(2)} s`, x(time), y + 12);
  }
  pen.fillStyle = dragged === null ? "#000" : "#0003";
  pen.fillRect(x(pointer), 0, x(dragged ?? pointer) - x(pointer) || 1, y);
}

function drawTrack() {
  const canvas = byId("track"), points = data.track.filter(Boolean);
  canvas.hidden = !points.length;
  if (canvas.hidden) return;
  const pen = cleared(canvas), size = [canvas.clientWidth, canvas.clientHeight];
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((edge) => edge(...points.map((p) => p[axis]))));
  const scale = Math.min(...ranges.map(([low, high], axis) => (size[axis] - 30) / Math.max(high - low, 20)));
  const dot = (point, radius, fill) => {
    const [east, north] = ranges.map(([low, high], axis) => (point[axis] - (low + high) / 2) * scale);
    pen.fillStyle = fill;
    pen.beginPath();
    pen.arc(size[0] / 2 + east, size[1] / 2 - north, radius, 0, 7);
    pen.fill();
  };
  data.track.forEach((point, i) => point && dot(point, 3, colour(valueAt(data.bands.fused, data.times[i]))));
  const here = valueAt([data.times, data.track], pointer);
  if (here) dot(here, 5, "#000");
  pen.fillStyle = "#4b5563";
  pen.fillText(`north is up; ${(size[0] / scale).toFixed(0)} m across`, 8, size[1] - 8);
}

function draw() {
  drawTimeline();
  drawTrack();
  byId("frame").src = pictureAt(pointer);
  const answers = Object.entries(data.bands).map(([title, band]) => `${title}: ${data.names[valueAt(band, pointer)] ?? "–"}`);
  byId("caption").textContent = [`${pointer.toFixed(1)} s`, ...answers, `landmark: ${valueAt(data.landmarks, pointer)}`].join(" · ");
}

function point(event) {
  const share = Math.max(0, (event.offsetX - LEFT) / (event.target.clientWidth - LEFT));
  pointer = shown[0] + share * (shown[1] - shown[0]);
}

const actions = {
  pointermove: point,
  pointerdown: (event) => { point(event); dragged = pointer; },
  pointerleave: () => { dragged = null; },
  pointerup: () => {
    const span = Math.abs(pointer - (dragged ?? pointer));
    if (span > Math.max(0.2, (shown[1] - shown[0]) / 200)) shown = [Math.min(pointer, dragged), Math.max(pointer, dragged)];
    dragged = null;
  },
  dblclick: () => { shown = whole; },
};
for (const [name, act] of Object.entries(actions)) {
  byId("timeline").addEventListener(name, (event) => { act(event); draw(); });
}
data.names.forEach((name, index) => {
  const entry = byId("legend").appendChild(document.createElement("span"));
  entry.textContent = name;
  entry.style.borderColor = colour(index);
});
for (const image of document.querySelectorAll("img[data-time]")) image.src = pictureAt(+image.dataset.time);
addEventListener("resize", draw);
draw();
