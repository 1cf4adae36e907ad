import {renderCoverage} from './coverage.js';
import {age, byId, count, draw, el, say, setText, transfer} from './dom.js';
import {renderOutages} from './outage.js';

// Says why a list is empty, since "none" must not stand for "can't tell".
export function absence({access}, none) {
  return {
    live: none, loading: 'Loading…', failing: 'These can’t be read at the moment.',
    forbidden: 'You may not list these. If you may in one namespace, name it with --namespace.',
    notInstalled: 'The hub does not have this kind.',
  }[access];
}

export function renderOverview({hub, readings, siteOutages, sites = [], pairs = [], drills, backups, plans, coverage}) {
  setText(byId('hub'), hub);
  say(byId('limits'), limits(readings));
  renderOutages(siteOutages);
  draw(byId('sites'), [sites, pairs], () => map(sites, pairs));
  renderJobs('drills', 'Drills', drills, absence(readings.drdrills, 'No drill has proved a recovery yet.'));
  renderJobs('backups', 'Backups', backups, absence(readings.backups, 'No backups.'));
  renderJobs('plans', 'Evacuations', plans, '');
  byId('plans').hidden = !plans.total;
  renderCoverage(coverage);
}

function limits(readings) {
  const those = test => Object.keys(readings).filter(resource => test(readings[resource]));
  const narrowed = those(r => r.namespace), refused = those(r => r.access === 'forbidden');
  return [
    narrowed.length && `Showing only namespace ${readings[narrowed[0]].namespace} of ${narrowed.join(', ')}.`,
    refused.length && `You may not list ${refused.join(', ')}.`,
  ].filter(Boolean).join(' ');
}

// A lane for each pair that replicates, and then the other sites.
function map(sites, pairs) {
  const named = new Map(sites.map(s => [s.name, s]));
  const paired = new Set(pairs.flatMap(p => [p.left, p.right]));
  const alone = sites.filter(s => !paired.has(s.name));
  return [
    ...pairs.map(p => el('div', 'lane', site(named.get(p.left)),
      el('div', 'flows', flow(p.rightward, 'rightward', p.right), flow(p.leftward, 'leftward', p.left)), site(named.get(p.right)))),
    alone.length && el('div', 'alone', ...alone.map(site)),
  ];
}

function site(s) {
  return el('div', `card site ${s.health}`,
    el('div', 'title', el('h3', '', s.name), el('span', 'quiet', `runs ${count(s.applications, 'application')}`)),
    el('span', `state ${s.health}`, s.state),
    s.bucket && el('span', `state ${s.bucketHealth}`, `Bucket ${s.bucket}: ${s.bucketState}`));
}

function flow({applications, fresh, late, interrupted}, direction, target) {
  const health = late || interrupted ? 'trouble' : fresh ? 'well' : 'unknown';
  const fault = interrupted ? ', interrupted' : late ? `, ${late} late` : '';
  const label = applications ? `${count(applications, 'application')} to ${target}${fault}` : `nothing to ${target}`;
  return el('div', `flow ${direction} ${health}${fresh ? ' flowing' : ''}`, el('span', '', label), el('i'));
}

// The lists in which the user has asked for more than the first few.
const expanded = new Set();

function renderJobs(id, title, jobs, none) {
  const {shown = [], more = [], total} = jobs, open = expanded.has(id), listed = open ? [...shown, ...more] : shown;
  const toggle = () => {
    if (!expanded.delete(id)) expanded.add(id);
    renderJobs(id, title, jobs, none);
    byId(id).querySelector('button').focus();
  };
  draw(byId(id), [jobs, none, open], () => [
    el('div', 'bar', el('h3', '', title), total > listed.length && el('span', 'quiet', `${listed.length} of ${total.toLocaleString('en')}`),
      more.length && Object.assign(el('button', 'more', open ? 'Show fewer' : 'Show more'), {onclick: toggle})),
    !total && el('p', 'empty', none),
    ...listed.map(job),
  ]);
}

function job({key, health, phase, time, detail, progress, next}) {
  const when = phase === 'Scheduled' ? [] : [', ', age(time), health === 'moving' || health === 'waiting' ? '' : ' ago'];
  return el('div', `job ${health}`,
    el('b', 'state', key),
    el('span', 'quiet', phase, ...when),
    (detail || progress) && el('p', 'note', detail, ' ', transfer(progress)),
    next && el('p', 'note next', `Next run: ${new Date(next).toLocaleString()}`));
}
