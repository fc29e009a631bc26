// Requests to the monitor, with its token.

export class Refused extends Error {}

// The monitor answered, and said why not.
export class Declined extends Error {
  constructor(status, message) {
    super(message.trim());
    this.status = status;
  }
}

async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(`api/${path}`, { ...options, headers, signal: AbortSignal.timeout(15000) });
  if (reply.status === 401) throw new Refused();
  if (!reply.ok) throw new Declined(reply.status, await reply.text());
  return reply.json();
}

export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
export const get = (path, values) => request(`${path}?${query(values)}`);
export const post = (path, body) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export function useToken(token) {
  // Nothing else can travel in a header.
  sessionStorage.setItem("token", token.trim().replace(/[^!-~]/g, "?"));
}

// Whether there was one.
export function forgetToken() {
  const had = Boolean(sessionStorage.getItem("token"));
  sessionStorage.removeItem("token");
  return had;
}
