
"use strict";
// The trace's data, and the helpers that the other scripts share. HtmlReport.java writes the data. Text from the traced
// program is only put into text nodes or drawn on a canvas, so it cannot become markup.

const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const FONT = getComputedStyle(document.body).fontFamily;
const TEXT = "#1b2430", FAINT = "#6a7482", ACCENT = "#c8431f";

const COMPUTING = {label: "computing", color: "#c5dcf2"};
const WAITING = {label: "waiting for a late rank", color: "#f0714b"};
const MESSAGES = {label: "point to point", color: "#2767a8"};
const COLLECTIVE = {label: "collective", color: "#7b5cc4"};
const FILES = {label: "file I/O", color: "#2a9d78"};
const OTHER = {label: "set-up", color: "#a3acb9"};
const REGION = {label: "region", color: "#ecd9a0"};
const FAMILIES = {
  POINT_TO_POINT: MESSAGES, WAIT: MESSAGES, ONE_SIDED: MESSAGES, COLLECTIVE, FILE: FILES, REGION,
};

const names = data.names.map(([text, category]) => ({text, category, family: FAMILIES[category] ?? OTHER}));
const ranks = new Map(data.ranks.map(([number, host, runtime, inMpi, waiting, caused, started, ended, stopped]) =>
  [number, {number, host, runtime, inMpi, waiting, caused, started, ended, stopped}]));
const comms = new Map(data.comms.map(([number, parent, id, name, madeBy, groups, calls, time]) =>
  [number, {parent, id, name, madeBy, groups, calls, time, children: []}]));

const threeDigits = value => value < 9.995 ? value.toFixed(2) : value < 99.95 ? value.toFixed(1) : value.toFixed(0);
const count = value => value.toLocaleString("en-US");
const plural = (value, thing) => `${count(value)} ${thing}${value === 1 ? "" : "s"}`;
const capital = text => text.charAt(0).toUpperCase() + text.slice(1);
const largest = values => values.reduce((a, b) => Math.max(a, b), 0);
const commName = comm => comm.name || comm.madeBy.replace(/^MPI_/, "") || "communicator";

function time(ns) {
  if (ns < 1000) return ns ? Math.round(ns) + " ns" : "0";
  return ns >= 999.5e6 ? threeDigits(ns / 1e9) + " s" : ns >= 999.5e3 ? threeDigits(ns / 1e6) + " ms" : threeDigits(ns / 1e3) + " µs";
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes) / 0.9995) / 3));
  return power ? `${threeDigits(bytes / 1000 ** power)} ${"kMGT"[power - 1]}B` : bytes + " B";
}

function element(tag, children = [], className = "") {
  const node = document.createElement(tag);
  node.append(...[children].flat());
  if (className) node.className = className;
  return node;
}

function swatch(color, share) {
  const node = element("i");
  node.style.background = color;
  if (share !== undefined) node.style.width = 100 * share + "%";
  return node;
}

const meter = parts => element("div", parts.map(([color, share]) => swatch(color, share)), "meter");
const row = (cells, className) => element("tr", cells.map(cell => element("td", cell)), className);

function legend(id, families) {
  $(id).append(...families.map(family => element("span", [swatch(family.color), family.label])));
}

function table(id, headings, rows) {
  $(id).append(element("tr", headings.map(text => element("th", text))), ...rows);
}

function tip(event, lines) {
  const box = $("tip");
  box.hidden = !lines;
  if (!lines) return;
  box.textContent = lines.filter(Boolean).join("\n");
  box.style.left = Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20) + "px";
  box.style.top = Math.min(event.clientY + 16, innerHeight - box.offsetHeight - 8) + "px";
}

/** Clears and resizes a canvas. Returns its context in CSS pixels, at twice the density or more for saved images. */
function resetCanvas(canvas, height) {
  const density = Math.max(2, devicePixelRatio), width = canvas.clientWidth;
  canvas.style.height = height + "px";
  canvas.width = Math.round(width * density);
  canvas.height = Math.round(height * density);
  const context = canvas.getContext("2d");
  context.scale(density, density);
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  context.textBaseline = "middle";
  return context;
}

function write(context, text, x, y, {color = TEXT, align = "left", font = "12px"} = {}) {
  context.font = `${font} ${FONT}`;
  context.fillStyle = color;
  context.textAlign = align;
  context.fillText(text, x, y);
}
