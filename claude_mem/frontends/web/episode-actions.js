// What can be done to an episode.

import { request } from "./api.js";
import { openEditor } from "./dialogs/editor.js";
import { ask } from "./dialogs/question.js";
import { byId, el } from "./dom.js";
import { memories } from "./format.js";
import { announce, complain } from "./notices.js";
import { mayWrite } from "./state.js";
import { sync } from "./sync.js";
import { words } from "./words.js";

export const pathOf = (id) => `episodes/${encodeURIComponent(id)}`;

let isBusy = false;

/** A double click acts once. The `action` returns what to announce, if anything. */
const exclusive = (action) => async (episode) => {
  if (isBusy) return;
  isBusy = true;
  try {
    const done = await action(episode);
    if (done) announce(done);
  } catch (error) {
    complain(error.message);
  } finally {
    isBusy = false;
  }
};

export const makeEntry = exclusive(async ({ id }) => {
  const body = { scope: mayWrite("project") ? "project" : "private", dry_run: true };
  const { content, type, scope } = await request("POST", `${pathOf(id)}/share`, { body });
  openEditor({
    title: "Make an entry",
    lead: "The draft is how the episode ended. Cut it down to what holds, and why.",
    verb: "Add",
    start: { content, type, scope },
    fixed: { source: { episode: id } },
  });
});

export const forgetEpisode = exclusive(({ id, kind, title }) => {
  const lead =
    kind === "commit"
      ? "The commit stays in git, and Claude is no longer told of it."
      : "Its turns are destroyed. The rest of its conversation stays.";
  const body = [el("blockquote", {}, words(title)), warning(lead)];
  return forget("Forget this episode for good?", body, pathOf(id));
});

export const forgetConversation = exclusive(async ({ session }) => {
  const path = `sessions/${encodeURIComponent(session)}`;
  const entries = await request("DELETE", path, { query: { dry_run: true } });
  const entry = ({ scope, content }) =>
    words(scope === "project" ? `The team's: ${content}` : content);
  const also = entries.length > 0 ? `, with ${memories(entries.length)} that came from it` : "";
  const body = [
    warning(`All of its episodes are destroyed${also}.`),
    entries.length > 0 && el("blockquote", {}, entries.map(entry)),
  ];
  return forget("Forget the whole conversation for good?", body, path);
});

const warning = (text) => el("p", { class: "lead" }, `${text} This cannot be undone.`);

async function forget(question, body, path) {
  if (!(await ask(question, body, { yes: "Forget", no: "Cancel" }))) return null;
  await request("DELETE", path);
  byId("episode").close();
  await sync();
  return "Forgotten.";
}
