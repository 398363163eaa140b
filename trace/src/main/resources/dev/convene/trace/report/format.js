
// Numbers and names as text.

const threeDigits = value => value < 9.995 ? value.toFixed(2) : value < 99.95 ? value.toFixed(1) : value.toFixed(0);
const count = value => value.toLocaleString("en-US");
const plural = (value, thing) => `${count(value)} ${thing}${value === 1 ? "" : "s"}`;
const capital = text => text.charAt(0).toUpperCase() + text.slice(1);
const commName = comm => comm.name || comm.madeBy.replace(/^MPI_/, "") || "communicator";
const members = comm => comm.groups.join(" ↔ ");

function time(ns) {
  if (ns < 1000) return ns ? Math.round(ns) + " ns" : "0";
  return ns >= 999.5e6 ? threeDigits(ns / 1e9) + " s" : ns >= 999.5e3 ? threeDigits(ns / 1e6) + " ms" : threeDigits(ns / 1e3) + " µs";
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes) / 0.9995) / 3));
  return power ? `${threeDigits(bytes / 1000 ** power)} ${"kMGT"[power - 1]}B` : bytes + " B";
}

/** A time since the trace began, with enough digits to tell steps of `step` apart. `latest` decides the unit. */
function timestamp(ns, step, latest = ns) {
  const [unit, suffix] = latest >= 1e9 ? [1e9, "s"] : latest >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  return `${(ns / unit).toFixed(Math.max(0, Math.ceil(Math.log10(unit / Math.max(1, step)) - 1e-9)))} ${suffix}`;
}
