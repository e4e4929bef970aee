// Runs what a button does to a memory: once at a time, and with word of how it went.

import { holdClicks } from "./clicks.js";
import { announce, complain } from "./notices.js";
import { nameOf, redraw } from "./state.js";
import { onNewRevision, sync } from "./sync.js";

const busy = new Set();

export const isBusy = (item) => busy.has(nameOf(item));

/** The `job` returns what to announce once the memories are read again, unless it is called off. */
export async function perform(item, job) {
  if (isBusy(item)) return;
  busy.add(nameOf(item));
  holdClicks();
  redraw();
  const { done, failure } = await job().then(
    (message) => ({ done: message }),
    (error) => ({ failure: error }),
  );
  await sync();
  busy.delete(nameOf(item));
  redraw();
  if (failure) complain(failure.message);
  else if (done) announce(done);
}

onNewRevision(() => busy.size > 0 && holdClicks());
