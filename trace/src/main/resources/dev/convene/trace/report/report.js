
"use strict";
// Text from the traced program only ever becomes a text node or is drawn, so it cannot be markup.

const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const FONT = getComputedStyle(document.body).fontFamily;
const INK = "#1b2430", FAINT = "#6a7482", ACCENT = "#c8431f";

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

const names = data.names.map(([text, role]) => ({text, role, family: FAMILIES[role] ?? OTHER}));
const ranks = new Map(data.ranks.map(([number, host, runtime, inMpi, waiting, caused, born, ended, stopped, state]) =>
  [number, {number, host, runtime, inMpi, waiting, caused, born, ended, stopped, state}]));
const comms = new Map(data.comms.map(([number, parent, id, name, madeBy, groups, calls, time]) =>
  [number, {parent, id, name, madeBy, groups, calls, time, children: []}]));

const figure = value => value < 9.995 ? value.toFixed(2) : value < 99.95 ? value.toFixed(1) : value.toFixed(0);
const count = value => value.toLocaleString("en-US");
const plural = (value, thing) => `${count(value)} ${thing}${value === 1 ? "" : "s"}`;
const capital = text => text.charAt(0).toUpperCase() + text.slice(1);
const largest = values => values.reduce((a, b) => Math.max(a, b), 0);
const commName = comm => comm.name || comm.madeBy.replace(/^MPI_/, "") || "communicator";

function time(ns) {
  if (ns < 1000) return ns ? Math.round(ns) + " ns" : "0";
  return ns >= 999.5e6 ? figure(ns / 1e9) + " s" : ns >= 999.5e3 ? figure(ns / 1e6) + " ms" : figure(ns / 1e3) + " µs";
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes) / 0.9995) / 3));
  return power ? `${figure(bytes / 1000 ** power)} ${"kMGT"[power - 1]}B` : bytes + " B";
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

/** Clears a canvas to this height, and gives its pen in CSS pixels, at twice the density for slides. */
function pen(canvas, height) {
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

function write(context, text, x, y, {color = INK, align = "left", font = "12px"} = {}) {
  context.font = `${font} ${FONT}`;
  context.fillStyle = color;
  context.textAlign = align;
  context.fillText(text, x, y);
}

function showHeading() {
  const [verdict, ...reason] = data.waiting.split(": ");
  const hosts = new Set([...ranks.values()].map(rank => rank.host));
  const library = data.library.split(/[,\n]| for /)[0].replace(/\s+Version:\s*/, " ").trim();
  document.title = `${data.program} · Convene trace`;
  $("command").textContent = $("command").title = data.command || data.program;
  $("setting").textContent = [`${plural(data.size, "rank")} on ${plural(hosts.size, "host")}`, library].filter(Boolean).join(" · ");
  $("verdict").textContent = capital(verdict);
  $("detail").textContent = `${capital(reason.join(": "))}. ${capital(data.time)}.`;
  const notes = data.failure ? ["the job failed: " + data.failure, ...data.notes] : data.notes;
  $("notes").append(...notes.map(note => element("li", capital(note) + ".")));
}

function showRanks() {
  const MOST = 512, all = [...ranks.values()], longest = largest(all.map(rank => rank.runtime)) || 1;
  const shown = all.length <= MOST ? all
    : all.toSorted((a, b) => b.caused - a.caused).slice(0, MOST).sort((a, b) => a.number - b.number);
  legend("ranks-legend", [COMPUTING, {...MESSAGES, label: "in MPI"}, {...WAITING, label: "waiting"}]);
  table("ranks", ["Rank", "", "In MPI", "Others waited"], shown.map(rank => {
    const bar = meter([
      [COMPUTING.color, (rank.runtime - rank.inMpi) / longest],
      [MESSAGES.color, (rank.inMpi - rank.waiting) / longest],
      [WAITING.color, rank.waiting / longest]]);
    bar.onpointermove = event => tip(event, [
      `rank ${rank.number} on ${rank.host}`, `computing: ${time(rank.runtime - rank.inMpi)}`,
      `in MPI: ${time(rank.inMpi)}`, `of that, waiting: ${time(rank.waiting)}`]);
    bar.onpointerleave = event => tip(event);
    const share = Math.round(100 * rank.inMpi / (rank.runtime || 1)) + "%";
    return row([String(rank.number), bar, share, time(rank.caused)], rank.number === data.culprit ? "culprit" : "");
  }));
  if (shown !== all) $("ranks-hint").textContent = `The ${MOST} ranks that were waited for longest; summary.json has all.`;
}

function showCalls() {
  const calls = data.calls.map(([name, calls, spent, bytes]) => ({...names[name], calls, spent, bytes}));
  const order = call => call.role === "REGION" ? 1 : call.role === "LIFECYCLE" ? 2 : 0;
  const longest = largest(calls.filter(call => order(call) < 2).map(call => call.spent)) || 1;
  table("calls", ["Call", "", "Time", "Count", "Bytes"], calls.sort((a, b) => order(a) - order(b)).map(call => row([
    call.text, meter([[call.family.color, order(call) < 2 ? call.spent / longest : 0]]),
    time(call.spent), count(call.calls), call.bytes ? size(call.bytes) : ""], order(call) === 2 ? "faint" : "")));
}

function showCommunicators() {
  const roots = [], rows = [];
  for (const comm of comms.values()) (comms.get(comm.parent)?.children ?? roots).push(comm);
  function add(comm, depth) {
    const branch = element("span", depth ? "    ".repeat(Math.min(depth, 8) - 1) + " └ " : "", "branch");
    const origin = comm.name && comm.madeBy ? "  " + comm.madeBy.replace(/^MPI_/, "") : "";
    const line = row([
      [branch, commName(comm), element("span", origin, "branch")],
      comm.groups.join(" ↔ "), count(comm.calls), time(comm.time)]);
    line.title = `${comm.groups.length > 1 ? "inter" : "intra"}-communicator ${comm.id}`;
    rows.push(line);
    comm.children.forEach(child => add(child, depth + 1));
  }
  roots.forEach(root => add(root, 0));
  table("comms", ["Name", "World ranks", "Calls", "Time"], rows);
  if (data.commCount > comms.size) {
    $("comms-hint").textContent = `The first ${count(comms.size)} of ${count(data.commCount)}; summary.json has all.`;
  }
}

function showTraffic() {
  const canvas = $("traffic"), side = Math.ceil(data.size / data.group);
  const cell = (from, to) => data.traffic.slice(2 * (from * side + to), 2 * (from * side + to) + 2);
  const column = parity => data.traffic.filter((_, i) => i % 2 === parity);
  const sum = values => values.reduce((a, b) => a + b, 0), most = largest(column(1));
  const label = i => data.group === 1 ? `rank ${i}` : `ranks ${i * data.group}-${Math.min(data.size, (i + 1) * data.group) - 1}`;
  const shade = share => `hsl(210 ${55 + 15 * share}% ${88 - 60 * share}%)`;
  canvas.hidden = !sum(column(0));
  $("traffic-hint").textContent = canvas.hidden ? "No point-to-point messages were sent."
    : `${size(sum(column(1)))} in ${plural(sum(column(0)), "point-to-point message")}. Collectives are not in this picture.`;
  if (canvas.hidden) return;

  const LEFT = 56, TOP = 38, high = Math.min(44, 264 / side), wide = Math.min(110, (canvas.clientWidth - LEFT) / side);
  const context = pen(canvas, TOP + side * high), gap = high > 8 ? 2 : 0, every = Math.ceil(24 / high);
  write(context, "to rank", LEFT + side * wide / 2, 8, {color: FAINT, align: "center"});
  context.save();
  context.rotate(-Math.PI / 2);
  write(context, "from rank", -TOP - side * high / 2, 8, {color: FAINT, align: "center"});
  context.restore();
  for (let from = 0; from < side; from++) {
    if (from % every === 0) {
      write(context, from * data.group, LEFT - 8, TOP + (from + 0.5) * high, {align: "right"});
      write(context, from * data.group, LEFT + (from + 0.5) * wide, TOP - 10, {align: "center"});
    }
    for (let to = 0; to < side; to++) {
      const [messages, bytes] = cell(from, to), share = Math.sqrt(bytes / (most || 1));
      context.fillStyle = messages ? shade(share) : "#f3f5f8";
      context.fillRect(LEFT + to * wide, TOP + from * high, wide - gap, high - gap);
      if (messages && wide > 54 && high > 16) {
        const style = {color: share > 0.55 ? "#fff" : INK, align: "center"};
        write(context, size(bytes), LEFT + (to + 0.5) * wide - 1, TOP + (from + 0.5) * high, style);
      }
    }
  }
  canvas.onpointerleave = event => tip(event);
  canvas.onpointermove = event => {
    const from = Math.floor((event.offsetY - TOP) / high), to = Math.floor((event.offsetX - LEFT) / wide);
    if (Math.min(from, to) < 0 || Math.max(from, to) >= side) return tip(event);
    const [messages, bytes] = cell(from, to);
    tip(event, [`${label(from)} → ${label(to)}`, `${size(bytes)} in ${plural(messages, "message")}`]);
  };
}

showHeading();
showRanks();
showCalls();
showCommunicators();
showTraffic();
addEventListener("resize", showTraffic);
