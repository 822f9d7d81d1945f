// Chooses the page that the address names, and keeps it fresh.

import { get, Problem } from "./lib/api.js";
import { address } from "./lib/address.js";
import { fill } from "./lib/dom.js";
import { onChange } from "./lib/news.js";
import {
  forgetKey,
  keepKey,
  onSignOutElsewhere,
  session,
  signOutOtherTabs,
} from "./lib/session.js";
import { PAGES } from "./pages.js";
import { showAccount, showFresh, showOutage } from "./parts/header.js";
import { hideNavigation, showNavigation } from "./parts/navigation.js";
import { loading } from "./parts/states.js";
import { signInPage } from "./setup/sign-in.js";

const REFRESH_EVERY = 10_000;

const main = document.querySelector("main");
let page, pageName;
let timer;
let turn = 0; // a slow reply must not overwrite a later one

function navigate() {
  const fields = address();
  if (fields.has("key")) {
    keepKey(fields.get("key"));
    fields.delete("key");
    history.replaceState(null, "", fields.size ? `#${fields}` : location.pathname);
  }
  if (!session.key) return signOut();
  leave();
  pageName = Object.hasOwn(PAGES, fields.get("page")) ? fields.get("page") : "zones";
  page = PAGES[pageName].open(fields);
  if (session.role) showNavigation(PAGES, pageName);
  fill(main, loading("Loading…"));
  refresh();
}

function leave() {
  turn++;
  clearTimeout(timer);
  page = null;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  dispatchEvent(new Event("leave"));
}

function signOut(reason) {
  leave();
  forgetKey();
  showAccount();
  hideNavigation();
  main.replaceChildren(signInPage(reason, navigate));
  main.querySelector("input").focus();
}

async function refresh() {
  if (!page) return;
  if (!session.key) return signOut();
  clearTimeout(timer);
  const mine = ++turn;
  try {
    const [{ role }, counts] = await Promise.all([
      session.role ? session : get("key"),
      get("overview/counts"),
    ]);
    if (mine !== turn) return;
    session.role = role;
    showNavigation(PAGES, pageName);
    const data = await page.load(counts);
    if (mine !== turn) return;
    if (!page.node.isConnected) {
      main.replaceChildren(page.node);
      main.focus({ preventScroll: true });
      showAccount(() => {
        signOut();
        signOutOtherTabs();
      });
    }
    page.show(data);
    showFresh(page.title, counts);
  } catch (error) {
    if (mine !== turn) return;
    if (error.status === 401) return signOut("That key is not valid, or no longer.");
    if (error.status === 403 && !session.role) return signOut(error.message);
    if (!(error instanceof Problem)) reportError(error);
    if (!page.node.isConnected) main.replaceChildren();
    showOutage(error, refresh);
  }
  timer = setTimeout(refresh, REFRESH_EVERY);
}

onChange(refresh);
onSignOutElsewhere(() => signOut());
addEventListener("hashchange", navigate);
addEventListener("online", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
// A file that misses its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
navigate();
