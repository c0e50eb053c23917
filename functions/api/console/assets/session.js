// Who is signed in. The key lasts as long as the tab.

export const session = {
  me: null, // the reply of GET /v1/me
  tenant: null, // {id, name, mode, time_zone}: the key's own, or the one that an operator has stepped into

  get key() { return sessionStorage.getItem('key'); },
  set key(key) { key ? sessionStorage.setItem('key', key) : sessionStorage.removeItem('key'); },
};

export const tenantRoles = ['read', 'payments', 'review', 'admin'];
export const menders = ['admin', 'operator'];

export const can = (...roles) => roles.some((role) => session.me.roles.includes(role));

export function signOut(why = '') {
  session.key = session.me = session.tenant = null;
  dispatchEvent(new CustomEvent('signedout', { detail: why }));
}
