// The token and the project. They last as long as the tab, and stay out of the address bar.

export const token = () => sessionStorage.getItem("token");
export const project = () => sessionStorage.getItem("project");

/** Anything else could not be sent in a header. */
export const looksLikeToken = (text) => /^[!-~]+$/.test(text);

export function keepAccess(newToken, newProject) {
  forgetAccess();
  if (looksLikeToken(newToken)) sessionStorage.setItem("token", newToken);
  if (newProject) sessionStorage.setItem("project", newProject);
}

export const forgetToken = () => sessionStorage.removeItem("token");

export function forgetAccess() {
  forgetToken();
  sessionStorage.removeItem("project");
}

/** The token and the project that the address held, if any. */
export function takeAccessFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token")) return null;
  history.replaceState(null, "", location.pathname);
  return { token: given.get("token"), project: given.get("project") };
}
