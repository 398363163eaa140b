
"use strict";
// The trace's data, which HtmlReport.java writes. Text from the traced program is only put into text nodes or drawn on
// a canvas, so it cannot become markup.

const data = JSON.parse(document.getElementById("data").textContent);

const COMPUTING = {label: "computing", color: "#c5dcf2"};
const WAITING = {label: "waiting for a late rank", color: "#f0714b"};
const STUCK = {label: "left waiting", color: "#a8231b"};
const MESSAGES = {label: "point to point", color: "#2767a8"};
const COLLECTIVE = {label: "collective", color: "#7b5cc4"};
const FILES = {label: "file I/O", color: "#2a9d78"};
const OTHER = {label: "set-up", color: "#a3acb9"};
const REGION = {label: "region", color: "#ecd9a0"};
const UNRECORDED = {label: "not recorded", color: "#e9ebef"};
const FAMILIES = {
  POINT_TO_POINT: MESSAGES, WAIT: MESSAGES, ONE_SIDED: MESSAGES, COLLECTIVE, FILE: FILES, REGION,
};

const names = data.names.map(([text, category]) => ({text, category, family: FAMILIES[category] ?? OTHER}));
const ranks = new Map(data.ranks.map(([number, host, runtime, inMpi, waiting, caused, started, ended, stopped, stuck, openCalls]) =>
  [number, {number, host, runtime, inMpi, waiting, caused, started, ended, stopped, stuck, openCalls}]));
const comms = new Map(data.comms.map(([number, parent, id, name, madeBy, groups, calls, time]) =>
  [number, {parent, id, name, madeBy, groups, calls, time, children: []}]));
const hosts = new Set([...ranks.values()].map(rank => rank.host));
const anyLogFull = [...ranks.values()].some(rank => rank.stopped >= 0);

/** Whether the heading names this rank: as the slow one, or as left waiting in a hung job. */
const isNamed = rank => data.hung ? rank.stuck > 0 : rank.number === data.slowRank;
const largest = values => values.reduce((a, b) => Math.max(a, b), 0);
const sum = values => values.reduce((a, b) => a + b, 0);
