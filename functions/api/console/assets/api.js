// Calls to the public API.
import { can, session, signOut } from './session.js';

const root = new URL('../v1/', import.meta.url);
// Past API Gateway's own limit. A file may take longer to send.
const patience = 35_000;

let skew = 0;

// The server's time, so that a wrong clock here shifts no chart and no age.
export const now = () => Date.now() + skew;

// An RFC 9457 reply. Status 0 means that none came.
export class Problem extends Error {
  constructor(status, body) {
    super(body.detail || body.message || `The server answered ${status}.`);
    Object.assign(this, { status, body });
  }
}

// path`transfers/${id}` keeps an id within its segment.
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

export const queryOf = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();

// One for each form, so that a second click or a retry finds what the first made.
export const newIdempotencyKey = () => `console-${crypto.getRandomValues(new BigUint64Array(2)).join('-')}`;

// A total can pass 2^53, where a Number would round it.
const exactly = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? BigInt(context.source) : value;

async function send(method, route, { query = {}, body, idempotencyKey, tenant, key = session.key } = {}) {
  const url = new URL(route, root);
  url.search = queryOf(query);
  const headers = { Authorization: `Bearer ${key}` };
  if (session.me && can('operator') && (tenant ??= session.tenant?.id)) headers['Sluice-Tenant'] = tenant;
  if (idempotencyKey) headers['Idempotency-Key'] = idempotencyKey;
  const isFile = body instanceof Blob;
  if (body) headers['Content-Type'] = isFile ? 'application/octet-stream' : 'application/json';

  let response, content;
  try {
    response = await fetch(url, {
      method, headers, body: isFile ? body : JSON.stringify(body), cache: 'no-store', signal: isFile ? null : AbortSignal.timeout(patience),
    });
    content = await response.blob();
  } catch {
    throw new Problem(0, { detail: method === 'GET' ? 'Sluice cannot be reached.' : 'No answer came, so this may or may not have been done.' });
  }
  const ahead = Date.parse(response.headers.get('Date')) - Date.now();
  skew = Math.abs(ahead) > 5000 ? ahead : 0;
  if (response.ok) return content;
  if (response.status === 401 && session.me && key === session.key) signOut('Your key has expired or been revoked.');
  throw new Problem(response.status, await parse(content).catch(() => ({})));
}

const parse = async (content) => JSON.parse(await content.text(), exactly);

export const get = (route, query, options) => send('GET', route, { query, ...options }).then(parse);
export const post = (route, options) => send('POST', route, options).then(parse);
export const patch = (route, body) => send('PATCH', route, { body }).then(parse);

// Resolves to null where nothing has the id.
export const find = (route) => get(route).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

// Posts for each page that a bulk action has, and returns the items of them all.
// It keeps to one tenant, even if an operator moves to another meanwhile.
export async function postPages(route, { query, body, tenant = session.tenant.id }) {
  const items = [];
  let cursor;
  do {
    const page = await post(route, { query: { ...query, cursor }, body, tenant });
    items.push(...page.data);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

// The server reads a typed amount, by the same rules as in a file or on the command line.
export const readAmount = async (typed, currency) => (await get('amounts', { typed, currency })).amount;

export async function download(route, query, name) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await send('GET', route, { query }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
