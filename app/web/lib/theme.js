// Light or dark: the system's choice, until the user makes another.

const ITEM = "diurnal-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");

export const theme = () => localStorage.getItem(ITEM) ?? systemTheme();

export function switchTheme() {
  const other = theme() === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, other);
  apply();
}

/** A colour of styles/theme.css, in the form that plotly takes. */
export function colour(name, opacity = 1) {
  const probe = document.head;
  probe.style.color = `var(--${name})`;
  return `rgba(${getComputedStyle(probe).color.match(/\d+/g).slice(0, 3)},${opacity})`;
}

function apply() {
  document.documentElement.style.colorScheme = theme();
  dispatchEvent(new Event("theme"));
}

system.addEventListener("change", apply);
apply();
