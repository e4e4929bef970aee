// A guard as lines of text, in the form that `cmem add --guard` takes, and back.

const STARTS_A_CHECK = /^\s*(?:(edit)\s*$|(command|code|text)\s*[:：](.*))/i;

/** One that was written by hand may be anything. */
export function checksOf(guard) {
  if (typeof guard !== "object") return guard ? [String(guard)] : [];
  return Object.entries(guard ?? {}).flatMap(([kind, part]) =>
    [part].flat().flatMap((one) => (one === true ? kind : one ? `${kind}:${one}` : [])),
  );
}

/** A line that starts no check goes on with the code before it, or is for the service to refuse. */
export function guardOf(text) {
  const guard = {};
  let code = null;
  for (const line of text.split("\n").filter((one) => one.trim())) {
    const [, edit, name, pattern] = STARTS_A_CHECK.exec(line) ?? [];
    const kind = name?.toLowerCase();
    if (edit) guard.edit = true;
    else if (kind) (guard[kind] ??= []).push(pattern.trimStart());
    else if (code) code.push(`${code.pop()}\n${line}`);
    else guard[line] = true;
    if (edit || kind) code = kind === "code" ? guard.code : null;
  }
  return Object.keys(guard).length > 0 ? guard : null;
}
