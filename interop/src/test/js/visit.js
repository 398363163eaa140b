// Runs at the end of a trace's report: reads it, points at it and zooms it, and leaves what it saw in an attribute.
{
  const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
  const box = canvas.getBoundingClientRect(), density = canvas.width / box.width, shown = () => view.to - view.from;
  const middle = row => row.top + row.height / 2;

  // The share of a row's lowest line of pixels that has the colour of waiting.
  function waitingShare(row) {
    const line = canvas.getContext("2d").getImageData(0, (row.top + row.height - 2) * density, canvas.width, 1).data;
    return line.filter((red, i) => i % 4 === 0 && red === 0xf0 && line[i + 1] === 0x71).length / canvas.width;
  }

  function pointAt(x, row) {
    canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: box.left + x, clientY: box.top + middle(row)}));
    return $("tip").textContent;
  }

  const spans = rows.flatMap(row => row.spans);
  const seen = {
    verdict: $("verdict").textContent,
    command: $("command").textContent,
    culprit: texts(".culprit td:first-child").join(),
    ranks: texts("#ranks td:first-child"),
    comms: texts("#comms td:first-child"),
    traffic: $("traffic-hint").textContent,
    strangers: document.querySelectorAll("img, main b, code *").length,
    spans: spans.length,
    calls: spans.reduce((sum, span) => sum + span.calls, 0),
    waitingByRank: rows.map(waitingShare),
    tips: [200, 350, 500, 650, 800].map(x => pointAt(x, rows.at(-1))).join("\n"),
    opened: shown(),
  };
  canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: -500, clientX: box.left + 500, cancelable: true}));
  seen.zoomed = shown();
  $("zoom-all").click();
  seen.whole = shown();
  document.body.dataset.seen = encodeURIComponent(JSON.stringify({...seen, errors}));
}
