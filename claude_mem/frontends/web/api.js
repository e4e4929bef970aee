// Requests to the service.

import { project, token } from "./access.js";

export const NO_ANSWER = 0;
export const UNAUTHORIZED = 401;
export const FORBIDDEN = 403;
export const NOT_FOUND = 404;
export const CONFLICT = 409;

export class ServiceError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** `path` is from the service's root. A list in `query` is repeated. `as` is access to try. */
export async function request(method, path, { query = {}, body, signal, as } = {}) {
  const access = as ?? { token: token(), project: project() };
  const url = new URL(`../${path}`, location.href);
  for (const [name, values] of Object.entries({ ...query, project: access.project })) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value);
  }
  const headers = { Authorization: `Bearer ${access.token}` };
  if (body) headers["Content-Type"] = "application/json";
  const options = { method, headers, body: JSON.stringify(body), signal, cache: "no-store" };
  const response = await fetch(url, options).catch(() => {
    throw new ServiceError(NO_ANSWER, "The service is not answering.");
  });
  const answer = await response.json().catch(() => null); // A proxy's error is not JSON.
  if (response.ok && answer !== null) return answer;
  const detail = answer?.detail ?? `The service gave no usable answer (${response.status}).`;
  throw new ServiceError(response.status, detail);
}

/** Two scopes may have the same id, and an id is any file's name. */
export function requestOn(item, method, action = "", { query, ...options } = {}) {
  const path = `memories/${encodeURIComponent(item.id)}${action && `/${action}`}`;
  return request(method, path, { ...options, query: { ...query, scope: item.scope } });
}
