"use strict";
const svg = document.getElementById("roads");
const { origin, scale } = JSON.parse(document.getElementById("data").textContent);
const whole = svg.firstChild.getBBox(), view = svg.viewBox.baseVal;
const MARGIN_M = 50;
let grabbed = null;

function show(x, y, width, height) {
  svg.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}

function showAll() {
  show(whole.x - MARGIN_M, whole.y - MARGIN_M, whole.width + 2 * MARGIN_M, whole.height + 2 * MARGIN_M);
}

// The point under the pointer, in the drawing's metres.
const under = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());

svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = under(event), factor = 1.25 ** Math.sign(event.deltaY);
  show(x + (view.x - x) * factor, y + (view.y - y) * factor, view.width * factor, view.height * factor);
});
svg.addEventListener("pointerdown", (event) => {
  grabbed = under(event);
  svg.setPointerCapture(event.pointerId);
});
svg.addEventListener("lostpointercapture", () => { grabbed = null; });
svg.addEventListener("pointermove", (event) => {
  const { x, y } = under(event);
  if (grabbed) show(view.x + grabbed.x - x, view.y + grabbed.y - y, view.width, view.height);
  const latitude = origin[1] + y / scale[1], longitude = origin[0] + x / scale[0];
  document.getElementById("place").textContent = `The pointer is at ${latitude.toFixed(5)}, ${longitude.toFixed(5)}.`;
});
svg.addEventListener("dblclick", showAll);
showAll();
