
// The timeline's axes: time along the top; ranks, threads and hosts down the side.

function drawTimeAxis(context, x) {
  const rough = 110 / scale(), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  for (let moment = Math.ceil(view.from / step) * step; moment <= view.to; moment += step) {
    const text = timestamp(moment, step, view.to);
    context.fillStyle = "#d9dde4";
    context.fillRect(x(moment), 3, 1, height);
    if (x(moment) + 5 + textWidth(text) < canvas.clientWidth) write(context, text, x(moment) + 5, 11, {color: FAINT});
  }
}

/** The rows that have room for a label. The heading's rank comes first, then every so many ranks, then threads. */
function labelledRows() {
  const LINE = 14, firsts = [...firstRows.values()].reverse(), labelled = [];
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(LINE * firsts.length / (height - TOP))));
  const wanted = [
    ...firsts.filter(row => isNamed(row.rank)).slice(0, 1), ...firsts.filter((_, i) => i % every === 0),
    ...every === 1 ? rowOfTrack.values() : []];
  for (const row of wanted) {
    if (labelled.every(other => Math.abs(middle(other) - middle(row)) >= LINE)) labelled.push(row);
  }
  return labelled.sort((a, b) => a.top - b.top);
}

const labelled = labelledRows();

function drawRankAxis(context) {
  labelled.forEach((row, i) => {
    const {number, host} = row.rank, first = row === firstRows.get(number);
    const style = !first ? {color: FAINT} : isNamed(row.rank) ? {color: ACCENT, font: "bold 13px"} : {font: "13px"};
    write(context, first ? `rank ${number}` : `thread ${row.thread}`, LEFT - 10, middle(row), {...style, align: "right"});
    if (HOST_WIDTH && host !== labelled[i - 1]?.rank.host) {
      write(context, fitted(host, HOST_WIDTH), 0, middle(row), {color: FAINT});
    }
  });
}
