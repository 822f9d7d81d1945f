// Line icons on a grid of 24. Each state has its own shape, so colour is never the only signal.

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";
const BELL = "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4";
const PATHS = {
  alert: "M12 4l9.5 16h-19zM12 10v4.5M12 17.2v.1",
  back: "M14.5 6l-6 6 6 6",
  check: "M5 12.5l4.5 4.5 9.5-10",
  clock: `${RING}M12 7.5v4.5l3 2`,
  close: "M6 6l12 12M18 6l-12 12",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  forward: "M9.5 6l6 6-6 6",
  info: `${RING}M12 11v5.5M12 7.7v.1`,
  minus: "M6 12h12",
  muted: `${BELL}M4 4l16 16`,
  offline: `${RING}M5.7 5.7l12.6 12.6`,
  plus: "M6 12h12M12 6v12",
  seen: "M2.5 12q9.5-13 19 0q-9.5 13-19 0M12 9.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5",
  settings: "M4 8h16M4 16h16M9 5v6M15 13v6",
  theme: `${RING}M12 3v18M12 8l5-3.3M12 13l8-5.2M12 18l9-6`,
  upload: "M12 16v-11M7.5 9l4.5-4.5 4.5 4.5M5 20h14",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
