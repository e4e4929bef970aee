// Follows the files: asks for the store's revision, and reads the memories when it has changed.

import { token } from "./access.js";
import { NO_ANSWER, ServiceError, UNAUTHORIZED, request } from "./api.js";
import { REFUSED, askForToken } from "./dialogs/sign-in.js";
import { byId, el } from "./dom.js";
import { patch } from "./patch.js";
import { access, redraw, setItems } from "./state.js";

const POLL_MS = 1000;
const PATIENCE_MS = 30_000;

const listeners = [];
let revision = null;
let lastCheck = Promise.resolve();

export const onNewRevision = (listener) => listeners.push(listener);

/** Checks take turns, so an older list never replaces a newer one. */
export function sync() {
  lastCheck = lastCheck.then(check).catch(reportError);
  return lastCheck;
}

export async function keepInSync() {
  for (;;) {
    if (!document.hidden) await sync();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function check() {
  if (!token()) await askForToken();
  try {
    const latest = await request("GET", "revision", { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (latest !== revision) await readAll(latest);
    patch(byId("trouble"));
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    revision = null; // Whatever else failed meanwhile is asked again too.
    if (error.status === UNAUTHORIZED) await askForToken(REFUSED);
    else patch(byId("trouble"), error.message, error.status === NO_ANSWER && howToRecover());
  }
}

async function readAll(latest) {
  const [holder, all] = await Promise.all([
    request("GET", "access"),
    request("GET", "memories", { query: { all: true } }),
  ]);
  Object.assign(access, holder);
  setItems(all);
  revision = latest;
  for (const listener of listeners) listener();
  redraw();
}

function howToRecover() {
  const command = el("code", {}, `cmem serve --port ${location.port}`);
  const advice = location.port ? [" To start it: ", command] : [];
  return [" This page will carry on when it is back.", advice];
}
