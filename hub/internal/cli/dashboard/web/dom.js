// Strings become text nodes here, and nowhere is markup parsed.
export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean).map(breakable));
  return node;
}

// Lets a line end after a slash, so that a long key or path is not cut within a name.
function breakable(child) {
  if (typeof child !== 'string' || !child.includes('/')) return child;
  const text = document.createElement('span');
  for (const part of child.split(/(?<=\/)/)) text.append(part, document.createElement('wbr'));
  return text;
}

export const byId = id => document.getElementById(id);

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Sets the text of a node that is hidden while it has none.
export function say(node, text) {
  setText(node, text);
  node.hidden = !text;
}

const drawn = new WeakMap();

// Rebuilds a node only if its data changed, which spares selections and animations.
export function draw(node, data, build) {
  const print = JSON.stringify(data);
  if (drawn.get(node) === print) return;
  drawn.set(node, print);
  node.replaceChildren(...build().filter(Boolean));
}

export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

export function span(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s}s`;
  const [large, small, units] = s < 3600 ? [60, 1, 'ms'] : s < 86400 ? [3600, 60, 'hm'] : [86400, 3600, 'dh'];
  const rest = Math.floor(s % large / small);
  return `${Math.floor(s / large)}${units[0]}${rest ? ` ${rest}${units[1]}` : ''}`;
}

function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function transfer({bytesDone = 0, bytesTotal = 0} = {}) {
  if (!bytesTotal) return null;
  const bar = Object.assign(el('progress'), {max: bytesTotal, value: bytesDone});
  return el('span', 'transfer', bar, `${bytes(bytesDone)} of ${bytes(bytesTotal)}`);
}

// The time since a moment, which tick keeps up to date.
export function age(time) {
  const node = el('time');
  node.dateTime = time;
  node.title = new Date(time).toLocaleString();
  return node;
}

// A bar that is full when the data is overdue, with a mark at the interval.
export function meter({synced, interval, overdue}) {
  const node = el('span', 'meter', el('i'));
  Object.assign(node.dataset, {synced, overdue});
  node.style.setProperty('--mark', interval / overdue);
  return node;
}

export function tick() {
  const since = time => (Date.now() - Date.parse(time)) / 1000;
  for (const node of document.querySelectorAll('time')) setText(node, span(since(node.dateTime)));
  for (const node of document.querySelectorAll('.meter')) {
    node.style.setProperty('--fill', Math.min(1, Math.max(0, since(node.dataset.synced) / node.dataset.overdue)));
  }
}
