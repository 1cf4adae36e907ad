import {age, byId, draw, el} from './dom.js';

// Each word is kept whole, since a line that breaks within --to reads as another command.
const command = text => el('code', 'command', ...text.split(' ').flatMap((word, i) => [i && ' ', el('span', '', word)]));

// What has happened, what a failover would lose, and what to run. It fills a site's card, and an application's row.
export function advice({message, wouldLose, lostAfter, advice, commands = [], notes = []}) {
  return [
    el('p', 'happened', message),
    wouldLose && el('p', '', `A failover would lose ${wouldLose}`, ...lostAfter ? [', ', age(lostAfter), ' ago.'] : ['.']),
    advice && el('p', '', advice),
    ...commands.map(command),
    ...notes.map(note => el('p', 'quiet', note)),
  ];
}

export function renderOutages(outages = []) {
  draw(byId('site-outages'), outages, () => outages.map(outage =>
    el('div', `card advice ${outage.impact === 'NoStandby' ? 'waiting' : 'trouble'}`, ...advice(outage))));
}
