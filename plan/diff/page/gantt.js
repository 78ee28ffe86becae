"use strict";
// Two Gantt charts on one time axis, in nanoseconds. A frame costs one step for
// each task in view and one for each pixel: tasks are summed into columns of
// pixels, and a column shared by several is split in proportion to their time.

const data = JSON.parse(document.getElementById("data").textContent);
const KINDS = data.kinds.length;
const FADED = KINDS; // the colour of unchanged tasks while changes are highlighted
const COLOURS = ["#7a5195", "#e69f00", "#f0e442", "#0072b2", "#009e73", "#d55e00", "#9ad0f0", "#cc79a7", "#8c510a", "#35353f", "#6e7781", "#d8dce1"];
const DARK_TEXT = new Set([1, 2, 6, 7, FADED]);
const CHANGES = ["", "moved to another worker", "reordered on its worker", "in this schedule only"];
const GUTTER = 110, MARGIN = 8, AXIS = 20, MAX_ROWS = 2048, MIN_SPAN = 20;
const pixelOf = (hex) => new Uint32Array(Uint8Array.of(...hex.match(/\w\w/g).map((h) => parseInt(h, 16)), 255).buffer)[0];
const PIXELS = COLOURS.map(pixelOf), IDLE = pixelOf("#f5f6f8");

const element = (id) => document.getElementById(id);
const total = Math.max(MIN_SPAN, ...data.charts.map((c) => c.makespan));
const view = { from: 0, span: total, onlyChanges: false };

// formatTime shows enough digits to tell apart times that differ by step.
function formatTime(t, step = t / 100) {
  const [unit, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([u]) => t >= u) ?? [1, "ns"];
  const digits = Math.max(0, Math.ceil(Math.log10(unit / Math.max(step, 1)) - 1e-9));
  return `${(t / unit).toFixed(digits)} ${name}`;
}

class Chart {
  constructor(bars, canvas) {
    Object.assign(this, bars);
    this.canvas = canvas;
    this.selected = -1;
    this.barsOf = this.rows.slice(0, MAX_ROWS).map(() => []);
    this.row.forEach((r, bar) => this.barsOf[r]?.push(bar));
    for (const list of this.barsOf) list.sort((a, b) => this.start[a] - this.start[b]);
    this.pitch = Math.max(2, Math.min(44, Math.floor(320 / this.barsOf.length)));
    this.thickness = this.pitch - Math.floor(Math.min(4, this.pitch / 4));
  }

  get width() { return Math.max(1, this.canvas.clientWidth - GUTTER - MARGIN); }
  x(time) { return GUTTER + (time - view.from) / view.span * this.width; }
  time(x) { return view.from + (x - GUTTER) / this.width * view.span; }
  colour(bar) { return view.onlyChanges && !this.change[bar] ? FADED : this.kind[bar]; }

  // firstAfter finds the first bar of a row that ends after a time.
  firstAfter(list, time) {
    let low = 0, high = list.length;
    while (low < high) {
      const middle = (low + high) >> 1, bar = list[middle];
      if (this.start[bar] + this.duration[bar] > time) high = middle; else low = middle + 1;
    }
    return low;
  }

  barAt(x, y) {
    const list = this.barsOf[Math.floor(y / this.pitch)];
    if (!list || x < GUTTER) return -1;
    const bar = list[this.firstAfter(list, this.time(x))];
    return bar !== undefined && this.start[bar] <= this.time(x + 1) ? bar : -1;
  }

  draw() {
    const height = this.barsOf.length * this.pitch, scale = devicePixelRatio;
    this.canvas.style.height = `${height + AXIS}px`;
    this.canvas.width = Math.round(this.canvas.clientWidth * scale);
    this.canvas.height = Math.round((height + AXIS) * scale);
    const g = this.canvas.getContext("2d");
    const image = g.createImageData(Math.ceil(this.width * scale), Math.ceil(height * scale));
    const wide = this.barsOf.flatMap((list, r) => this.paintRow(image, list, Math.round(r * this.pitch * scale), Math.floor(this.thickness * scale)));
    g.putImageData(image, Math.round(GUTTER * scale), 0);
    g.scale(scale, scale);
    g.font = "12px system-ui, sans-serif";
    g.textBaseline = "middle";
    this.drawNames(g);
    this.drawAxis(g, height);
    g.beginPath();
    g.rect(GUTTER - 1, 0, this.width + 2, height);
    g.clip();
    if (this.thickness >= 12) for (const bar of wide) this.drawLabel(g, bar);
    this.drawMarks(g, height);
  }

  // paintRow paints one row's bars, and returns those wide enough for a label.
  paintRow(image, list, top, thickness) {
    const width = image.width, perTime = width / view.span, wide = [];
    const cover = new Float32Array(width * PIXELS.length);
    for (let i = this.firstAfter(list, view.from); i < list.length; i++) {
      const bar = list[i], colour = this.colour(bar);
      let left = (this.start[bar] - view.from) * perTime, right = left + this.duration[bar] * perTime;
      if (left >= width) break;
      if (right - left > 5) [left, right] = [Math.round(left), Math.round(right) - 1]; // a seam between neighbours
      left = Math.max(left, 0);
      right = Math.min(right, width);
      if (right - left > 40) wide.push(bar);
      for (let x = Math.floor(left); x < right; x++) {
        cover[x * PIXELS.length + colour] += Math.min(right, x + 1) - Math.max(left, x);
      }
    }
    const pixels = new Uint32Array(image.data.buffer, top * width * 4);
    for (let x = 0; x < width; x++) {
      let y = thickness, filled = 0;
      for (let colour = 0; colour < PIXELS.length; colour++) {
        const share = cover[x * PIXELS.length + colour];
        if (share === 0) continue;
        filled += share;
        const until = Math.max(0, Math.min(y - 1, Math.round((1 - filled) * thickness))); // no task vanishes
        while (y > until) pixels[--y * width + x] = PIXELS[colour];
      }
      while (y > 0) pixels[--y * width + x] = IDLE;
    }
    return wide;
  }

  drawNames(g) {
    g.fillStyle = "#1c2128";
    for (let r = 0; r < this.barsOf.length; r += Math.ceil(14 / this.pitch)) {
      const letters = [...this.rows[r]];
      const name = letters.length > 16 ? `${letters.slice(0, 15).join("")}…` : this.rows[r];
      g.fillText(name, 0, r * this.pitch + Math.max(6, this.thickness / 2), GUTTER - 6);
    }
    const hidden = this.rows.length - this.barsOf.length;
    if (hidden) g.fillText(`${hidden} more rows`, 0, this.barsOf.length * this.pitch + AXIS / 2, GUTTER - 6);
  }

  drawAxis(g, top) {
    const least = Math.max(1, view.span * 100 / this.width), decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((m) => m * decade >= least);
    g.fillStyle = "#59636e";
    for (let t = Math.ceil(view.from / step) * step; t <= view.from + view.span; t += step) {
      const x = Math.round(this.x(t)), label = t ? formatTime(t, step) : "0";
      g.fillRect(x, top, 1, AXIS - 4);
      if (x + 4 + g.measureText(label).width < this.canvas.clientWidth) g.fillText(label, x + 4, top + AXIS / 2);
    }
  }

  // extent is the left and right of a bar's visible part.
  extent(bar) {
    return [Math.max(GUTTER, this.x(this.start[bar])), Math.min(GUTTER + this.width, this.x(this.start[bar] + this.duration[bar]))];
  }

  drawLabel(g, bar) {
    const [left, right] = this.extent(bar), label = data.kinds[this.kind[bar]];
    if (g.measureText(label).width + 8 > right - left) return;
    g.fillStyle = DARK_TEXT.has(this.colour(bar)) ? "#1c2128" : "#fff";
    g.fillText(label, left + 4, this.row[bar] * this.pitch + this.thickness / 2);
  }

  drawMarks(g, height) {
    g.strokeStyle = "#1c2128";
    for (const [time, dashes] of [[this.lowerBound, [4, 3]], [this.makespan, []]]) {
      g.setLineDash(dashes);
      g.beginPath();
      g.moveTo(this.x(time), 0);
      g.lineTo(this.x(time), height);
      g.stroke();
    }
    if (this.selected < 0) return;
    const [left, right] = this.extent(this.selected);
    g.lineWidth = 3;
    if (left <= right) g.strokeRect(left, this.row[this.selected] * this.pitch + 1, right - left, Math.max(1, this.thickness - 2));
  }

  describe(bar) {
    const kind = data.kinds[this.kind[bar]], tasks = this.change.length;
    const when = `${formatTime(this.duration[bar])} from ${formatTime(this.start[bar], this.duration[bar] / 10)} on ${this.rows[this.row[bar]]}`;
    if (bar >= tasks) return `${kind} of ${this.bytes[bar - tasks].toLocaleString("en")} bytes\n${when}`;
    const [level, itemLo, itemHi, ringLo, ringHi] = this.detail[bar];
    const items = { load: "points", store: "points", near: "groups" }[kind] ?? `level ${level}, rings [${ringLo}, ${ringHi}), boxes`;
    const planned = this.predicted ? "" : `predicted ${formatTime(this.planned[bar])}`;
    return [`task ${bar}: ${kind}`, `${items} [${itemLo}, ${itemHi})`, when, planned, CHANGES[this.change[bar]]].filter(Boolean).join("\n");
  }
}

const charts = data.charts.map((bars, i) => new Chart(bars, document.querySelectorAll("canvas")[i]));

function show(from = view.from, span = view.span) {
  view.span = Math.min(total, Math.max(MIN_SPAN, span));
  view.from = Math.min(total - view.span, Math.max(0, from));
  const step = view.span / 100;
  element("range").value = `${view.from ? formatTime(view.from, step) : 0} to ${formatTime(view.from + view.span, step)}`;
  element("tip").hidden = true;
  for (const chart of charts) chart.draw();
}

function zoom(factor, about = view.from + view.span / 2) {
  factor = Math.max(factor, MIN_SPAN / view.span);
  show(about - (about - view.from) * factor, view.span * factor);
}

function showTip(chart, event) {
  const tip = element("tip"), bar = chart.barAt(event.offsetX, event.offsetY);
  tip.hidden = bar < 0;
  if (tip.hidden) return;
  const other = charts.find((c) => c !== chart), twin = chart.twin[bar] ?? -1;
  tip.textContent = chart.describe(bar) + (twin < 0 ? "" :
    `\nin ${other === charts[0] ? "A" : "B"}: ${formatTime(other.duration[twin])} from ${formatTime(other.start[twin], other.duration[twin] / 10)} on ${other.rows[other.row[twin]]}`);
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

// select outlines a task and its twin, and widens the view to hold both.
function select(chart, bar) {
  let from = view.from, to = from + view.span;
  for (const c of charts) {
    c.selected = c === chart ? bar : chart.twin[bar] ?? -1;
    if (c.selected < 0) continue;
    const start = c.start[c.selected], end = start + c.duration[c.selected];
    if (end < from) from = start;
    if (start > to) to = end;
  }
  show(from, to - from);
}

for (const chart of charts) {
  let drag = null;
  const on = (type, handler) => chart.canvas.addEventListener(type, handler, { passive: false });
  on("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(view.from + event.deltaX * unit / chart.width * view.span);
    else zoom(Math.exp(event.deltaY * unit / 300), chart.time(event.offsetX));
  });
  on("pointerdown", (event) => {
    if (event.button) return;
    drag = { x: event.clientX, from: view.from, moved: false };
    if (event.isTrusted) chart.canvas.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    if (drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) show(drag.from + (drag.x - event.clientX) / chart.width * view.span);
    else showTip(chart, event);
  });
  on("pointerup", (event) => {
    if (drag && !drag.moved) select(chart, chart.barAt(event.offsetX, event.offsetY));
    drag = null;
  });
  on("pointercancel", () => { drag = null; });
  on("pointerleave", () => { element("tip").hidden = true; });
}

const keys = {
  "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: () => show(0, total),
  ArrowLeft: () => show(view.from - view.span / 5), ArrowRight: () => show(view.from + view.span / 5),
};
element("charts").addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.();
});
element("zoom-in").addEventListener("click", keys["+"]);
element("zoom-out").addEventListener("click", keys["-"]);
element("zoom-all").addEventListener("click", keys[0]);
element("only-changes")?.addEventListener("change", (event) => {
  view.onlyChanges = event.target.checked;
  show();
});
addEventListener("resize", () => show());

data.kinds.forEach((name, kind) => {
  if (!charts.some((c) => c.kind?.includes(kind))) return;
  const item = element("legend").appendChild(document.createElement("li"));
  item.textContent = name;
  item.style.borderColor = COLOURS[kind];
});
show();
