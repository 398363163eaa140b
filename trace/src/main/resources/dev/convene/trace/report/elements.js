
// Builds the elements that several sections use.

const $ = id => document.getElementById(id);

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

function legend(id, families) {
  $(id).append(...families.map(family => element("span", [swatch(family.color), family.label])));
}
