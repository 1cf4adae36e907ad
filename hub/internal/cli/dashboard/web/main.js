import {updateApplications} from './applications.js';
import {byId, setText, tick} from './dom.js';
import {renderOverview} from './overview.js';

// The command sends an event every two seconds, so this much silence means that it hangs.
const silence = 15000;
const stale = 'What you see is the last that was known.';

let overview, heard = Date.now(), broken = false;

// Says in words why the page is not live. The raw detail is for whoever unfolds it.
function trouble() {
  const at = time => new Date(time).toLocaleTimeString();
  if (broken || Date.now() - heard > silence) {
    return {text: `Lost kubectl lifeboat dashboard at ${at(heard)}. ${stale} If it has ended, run it again and open the new URL.`};
  }
  if (overview?.outage) return {text: `Lost the hub at ${at(overview.outage.since)}. ${stale} Retrying.`, detail: overview.outage.cause};
  if (overview?.stale) {
    const {message, since, command} = overview.stale;
    return {text: since ? `${message} It last ran at ${at(since)}.` : message, detail: `To see why, an administrator can run: ${command}`};
  }
  const [resource, reading] = Object.entries(overview?.readings ?? {}).find(([, r]) => r.access === 'failing') ?? [];
  return resource ? {text: `Cannot read ${resource} from the hub. ${stale} Retrying.`, detail: reading.cause} : {};
}

function renderConnection() {
  const {text = '', detail = ''} = trouble();
  const [health, word] = text ? ['trouble', 'Not live'] : overview ? ['well', 'Live'] : ['unknown', 'Connecting'];
  setText(byId('outage-text'), text);
  setText(byId('outage-detail'), detail);
  byId('outage').hidden = !text;
  byId('outage-details').hidden = !detail;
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
