"use strict";
// A node is [name, bytes, children], with the largest child first.
const root = JSON.parse(document.getElementById("sizes").textContent);
const [map, trail, pointed] = ["treemap", "trail", "pointed"].map((id) => document.getElementById(id));
const TITLE_HEIGHT = 20;
let path = [root];

// Fills the rectangle strip by strip, ending each strip when its boxes would get less square.
function layOut(nodes, x, y, width, height) {
  const boxes = [];
  let bytesLeft = nodes.reduce((sum, node) => sum + node[1], 0);
  for (let first = 0; first < nodes.length; ) {
    const side = Math.min(width, height);
    const areaOfByte = (width * height) / bytesLeft;
    let end = first, bytes = 0, best = Infinity;
    for (; end < nodes.length; end++) {
      const square = (((bytes + nodes[end][1]) * areaOfByte) / side) ** 2 / areaOfByte;
      const ratio = Math.max(nodes[first][1] / square, square / nodes[end][1]);
      if (ratio > best) break;
      [best, bytes] = [ratio, bytes + nodes[end][1]];
    }
    const upright = width >= height;
    const depth = (bytes * areaOfByte) / side;
    let along = 0;
    for (const node of nodes.slice(first, end)) {
      const length = (side * node[1]) / bytes;
      boxes.push(upright ? [node, x, y + along, depth, length] : [node, x + along, y, length, depth]);
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
    [first, bytesLeft] = [end, bytesLeft - bytes];
  }
  return boxes;
}

function describe([name, bytes]) {
  return `${name}: ${bytes.toLocaleString("en")} bytes, ${((100 * bytes) / root[1]).toFixed(1)}%`;
}

function add(parent, tag, properties, [, left, top, width, height] = []) {
  const element = parent.appendChild(Object.assign(document.createElement(tag), properties));
  for (const [side, pixels] of Object.entries({ left, top, width, height })) {
    if (pixels !== undefined) element.style[side] = `${pixels}px`;
  }
  return element;
}

function drawBox(box, index) {
  const [node, , , width, height] = box;
  const button = add(map, "button", { ariaLabel: describe(node) }, box);
  button.style.setProperty("--hue", (210 + index * 47) % 360);
  button.onclick = () => node[2].length && show([...path, node]);
  button.onfocus = button.onmouseover = () => (pointed.textContent = describe(node));
  if (width < 30 || height < TITLE_HEIGHT) return;
  add(button, "span", { className: "name", textContent: describe(node) });
  if (height < 2 * TITLE_HEIGHT) return;
  for (const inner of layOut(node[2], 3, TITLE_HEIGHT, width - 6, height - TITLE_HEIGHT - 3)) {
    const hasRoom = inner[3] > 45 && inner[4] > TITLE_HEIGHT;
    const part = add(button, "span", { className: "part", textContent: hasRoom ? inner[0][0] : "" }, inner);
    part.onmouseover = (event) => {
      event.stopPropagation();
      pointed.textContent = `${node[0]} › ${describe(inner[0])}`;
    };
  }
}

function show(newPath) {
  path = newPath;
  trail.replaceChildren();
  path.forEach((node, depth) =>
    add(trail, "button", { textContent: node[0], onclick: () => show(path.slice(0, depth + 1)) }));
  map.replaceChildren();
  layOut(path.at(-1)[2], 0, 0, map.clientWidth, map.clientHeight).forEach(drawBox);
}

new ResizeObserver(() => show(path)).observe(map);
show(path);
