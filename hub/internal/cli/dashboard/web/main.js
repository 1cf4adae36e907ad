import {updateApplications} from './applications.js';
import {byId, say, setText, tick} from './dom.js';
import {renderOverview} from './overview.js';

// The command sends an event every two seconds, so this much silence means that it hangs.
const silence = 15000;
const stale = 'What you see is the last that was known.';

let overview, heard = Date.now(), broken = false;

function trouble() {
  const at = time => new Date(time).toLocaleTimeString();
  if (broken || Date.now() - heard > silence) {
    return `Lost kubectl lifeboat dashboard at ${at(heard)}. ${stale} If it has ended, run it again and open the new URL.`;
  }
  if (overview?.outage) return `Lost the hub at ${at(overview.outage.since)}. ${stale} Retrying (${overview.outage.cause})`;
  const [resource, reading] = Object.entries(overview?.readings ?? {}).find(([, r]) => r.access === 'failing') ?? [];
  return resource ? `Cannot read ${resource} from the hub. ${stale} Retrying (${reading.cause})` : '';
}

function renderConnection() {
  const text = trouble();
  const [health, word] = text ? ['trouble', 'Not live'] : overview ? ['well', 'Live'] : ['unknown', 'Connecting'];
  say(byId('outage'), text);
  document.body.classList.toggle('stale', Boolean(text));
  document.title = text ? 'Not live · Lifeboat' : 'Lifeboat';
  byId('pulse').className = `state ${health}`;
  setText(byId('pulse'), word);
  tick();
}

const events = new EventSource('events');
events.addEventListener('message', message => {
  const event = JSON.parse(message.data);
  [heard, broken] = [Date.now(), false];
  if (event.overview) renderOverview(overview = event.overview);
  updateApplications(event);
  renderConnection();
});
events.addEventListener('error', () => {
  broken = true;
  renderConnection();
});
setInterval(renderConnection, 1000);
