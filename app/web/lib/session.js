// The key that the user signed in with, and what it may do.

const ITEM = `diurnal-key:${location.pathname}`;
const otherTabs = new BroadcastChannel(ITEM);
let known = {};

export const session = {
  // Read each time: a tab that slept through a signing out must not act on the old key.
  get key() {
    return sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
  },
  get role() {
    return known.key === this.key ? known.role : null;
  },
  set role(role) {
    known = { key: this.key, role };
  },
};

export const mayOperate = () => ["operate", "admin"].includes(session.role);
export const isAdmin = () => session.role === "admin";

/** Keep it until the tab closes or, if `lasting`, until the user signs out. */
export function keepKey(key, lasting = false) {
  (lasting ? localStorage : sessionStorage).setItem(ITEM, key);
}

export function forgetKey() {
  known = {};
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(ITEM);
}

export const signOutOtherTabs = () => otherTabs.postMessage("signed out");
export const onSignOutElsewhere = (listener) => otherTabs.addEventListener("message", listener);
