// The key that the user signed in with, and what it may do.

const ITEM = `diurnal-key:${location.pathname}`;

export const session = {
  key: sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM),
  role: null,
};

export const mayOperate = () => ["operate", "admin"].includes(session.role);
export const isAdmin = () => session.role === "admin";

/** Keep it until the tab closes or, if `lasting`, until the user signs out. */
export function keepKey(key, lasting = false) {
  Object.assign(session, { key, role: null });
  (lasting ? localStorage : sessionStorage).setItem(ITEM, key);
}

export function forgetKey() {
  Object.assign(session, { key: null, role: null });
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(ITEM);
}
