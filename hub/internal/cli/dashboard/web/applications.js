import {age, byId, draw, el, meter, say, setText, span, tick, transfer} from './dom.js';
import {advice} from './outage.js';
import {absence} from './overview.js';

// However many applications there are, the document holds one page of them.
const pageSize = 50;
const healths = {trouble: 'Need attention', moving: 'Moving', waiting: 'Waiting', well: 'Protected'};
const worstFirst = Object.keys(healths);

const all = new Map();
let rows = new Map();
let reading = {access: 'loading'}, stale = false, only = '', page = 0;

export function updateApplications({first, changed = [], removed = [], overview}) {
  if (first) all.clear();
  for (const application of changed) all.set(application.key, application);
  for (const key of removed) all.delete(key);
  if (overview) [reading, stale] = [overview.readings.drplacementcontrols, Boolean(overview.stale)];
  if (overview || changed.length || removed.length) render();
}

const order = (a, b) => a < b ? -1 : a > b ? 1 : 0;

// Only late data sorts by age. It stands still, while fresh rows would trade places at every sync.
function compare(a, b) {
  return worstFirst.indexOf(a.health) - worstFirst.indexOf(b.health) || a.rank - b.rank || order(!a.late, !b.late) ||
    (a.late ? order(a.synced, b.synced) : 0) || order(a.key, b.key);
}

function matching() {
  const words = byId('filter').value.toLowerCase().split(/\s+/);
  return [...all.values()].filter(a => {
    const text = [a.key, a.cluster, a.movingTo, a.phase, a.workloads?.reason, a.outage?.message, a.note].join(' ').toLowerCase();
    return (!only || a.health === only) && words.every(word => text.includes(word));
  }).sort(compare);
}

function render() {
  const found = matching();
  page = Math.max(0, Math.min(page, Math.ceil(found.length / pageSize) - 1));
  const start = page * pageSize, shown = found.slice(start, start + pageSize);
  renderRows(shown);
  renderCounts();
  say(byId('empty'), found.length ? '' : all.size ? 'No application matches.' :
    absence(reading, 'No application is protected yet. Start with kubectl lifeboat protect.'));
  byId('pager').hidden = found.length <= pageSize;
  setText(byId('range'), `${start + 1} to ${start + shown.length} of ${found.length.toLocaleString('en')}`);
  byId('previous').disabled = page === 0;
  byId('next').disabled = start + pageSize >= found.length;
  tick();
}

function renderRows(shown) {
  const list = byId('applications'), before = rows;
  rows = new Map(shown.map(a => [a.key, before.get(a.key) ?? el('div')]));
  for (const [key, row] of before) if (!rows.has(key)) row.remove();
  shown.forEach((a, i) => {
    const row = rows.get(a.key);
    draw(row, a, () => {
      Object.assign(row, {className: `row ${a.health}`, role: 'row'});
      return cells(a).filter(Boolean).map(cell => Object.assign(cell, {role: 'cell'}));
    });
    if (list.children[i] !== row) list.insertBefore(row, list.children[i] ?? null);
  });
}

function cells(a) {
  const {possible, target, why = ''} = a.failover;
  const prospect = {Yes: `Yes, to ${target}`, AfterFencing: 'After fencing', Maybe: `Maybe, to ${target}`, No: 'No'}[possible];
  return [
    Object.assign(el('span', 'state name', el('span', '', el('b', '', a.name), ' ', el('span', 'quiet', a.namespace))), {title: healths[a.health]}),
    labelled('Runs on', el('span', '', a.cluster || '–', a.movingTo && ` → ${a.movingTo}`)),
    labelled('Data age', dataAge(a)),
    labelled('Can fail over', a.action ? el('span', 'quiet', '–') : Object.assign(el('span', possible === 'No' ? 'refusal' : '', prospect), {title: why})),
    labelled('Phase', phase(a)),
    a.outage && el('div', 'advice', ...advice(a.outage)),
    a.action && steps(a.action),
    a.note && el('p', 'note', a.note),
  ];
}

// The label shows where the page is too narrow for the columns' headings.
const labelled = (label, value) => el('span', 'cell', el('span', 'label', label), value);

function phase({phase, action, workloads}) {
  const text = phase || 'New';
  if (action || !workloads || workloads.reason === 'Ready') return el('span', 'quiet', text);
  return Object.assign(el('span', workloads.ready ? 'quiet' : '', `${text}, ${workloads.reason}`), {title: workloads.message});
}

function dataAge(a) {
  if (a.synchronous) return el('span', 'quiet', 'Synchronous');
  if (!a.synced) return el('span', 'quiet', 'No point yet');
  return el('span', a.late ? 'age late' : 'age', meter(a),
    el('span', '', age(a.synced), el('span', 'quiet', ` / ${span(a.interval)}`), a.late && ' late'));
}

function steps(action) {
  const items = action.steps.map((step, i) => el('li', i < action.at ? 'done' : i === action.at ? 'current' : '', step));
  items[action.at].ariaCurrent = 'step';
  return el('div', 'action', el('span', '', el('b', '', action.name), ' for ', age(action.started)), el('ol', '', ...items), transfer(action.transfer));
}

const chips = worstFirst.map(health => {
  const chip = el('button', `state ${health}`);
  chip.addEventListener('click', () => choose(() => only = only === health ? '' : health));
  byId('chips').append(chip);
  return [health, chip];
});

function renderCounts() {
  const counts = Object.fromEntries(worstFirst.map(health => [health, 0]));
  for (const a of all.values()) counts[a.health]++;
  for (const [health, chip] of chips) {
    setText(chip, `${healths[health]} ${counts[health].toLocaleString('en')}`);
    chip.hidden = !counts[health] && only !== health;
    chip.ariaPressed = String(only === health);
  }
  const some = (n, singular, plural) => `${n.toLocaleString('en')} of ${all.size.toLocaleString('en')} applications ${n === 1 ? singular : plural}`;
  say(byId('headline'), stale ? 'The state of the applications is not known' :
    counts.trouble ? some(counts.trouble, 'needs attention', 'need attention') :
    counts.moving ? some(counts.moving, 'is moving', 'are moving') :
    counts.waiting ? some(counts.waiting, 'is not fully protected', 'are not fully protected') :
    all.size ? 'Every application is protected' : '');
}

function choose(change) {
  page = 0;
  change();
  render();
}

byId('filter').addEventListener('input', () => choose(() => {}));
byId('previous').addEventListener('click', () => { page--; render(); });
byId('next').addEventListener('click', () => { page++; render(); });
