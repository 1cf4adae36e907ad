import {byId, count, draw, el} from './dom.js';

const words = {None: 'No protection', AtRisk: 'At risk', BackedUp: 'Backed up'};
const word = protection => words[protection] ?? protection;

export function renderCoverage(coverage) {
  const {counts = [], gaps = [], total = 0} = coverage ?? {};
  draw(byId('coverage'), [coverage], () => [
    el('div', 'bar', el('h3', '', 'Coverage'), ...counts.map(tally)),
    !coverage && el('p', 'empty', 'Coverage is shown only while the whole hub can be read.'),
    coverage && !total && el('p', 'empty', 'No namespace or PVC lacks protection.'),
    ...gaps.map(gap),
    total > gaps.length && el('p', 'empty', `And ${count(total - gaps.length, 'more gap')}: see kubectl lifeboat coverage --gaps`),
  ]);
}

function tally({protection, namespaces, pvcs}) {
  return el('span', 'quiet', `${word(protection)}: ${[namespaces && count(namespaces, 'namespace'), pvcs && count(pvcs, 'PVC')].filter(Boolean).join(', ')}`);
}

function gap({cluster, namespace, pvc, protection, message}) {
  const name = pvc ? `PVC ${namespace}/${pvc} on ${cluster}` : namespace ? `Namespace ${namespace} on ${cluster}` : `Cluster ${cluster}`;
  return el('div', `job ${pvc ? 'trouble' : 'waiting'}`, el('b', 'state', name), el('span', 'quiet', word(protection)), message && el('p', 'note', message));
}
