// A plotly chart in the page's style. Plotly reads markup in labels, so it gets no user's text:
// legends and readouts are ordinary elements.

import { fill, h, rem } from "../lib/dom.js";
import { colour } from "../lib/theme.js";
import { empty } from "../parts/states.js";

const CONFIG = {
  displayModeBar: false,
  showTips: false,
  doubleClick: false,
  showAxisDragHandles: false,
};

let library;

/** Plotly, or null if it could not be fetched. */
export function loadPlotly() {
  library ??= new Promise((resolve) => {
    const onerror = () => resolve((library = null));
    document.head.append(
      h("script", { src: "web/plotly.js", onload: () => resolve(window.Plotly), onerror }),
    );
  });
  return library;
}

/**
 * `draw(build)` shows what `build(width)` gives, `{traces, layout, readout}`, and builds it again
 * when the size or the theme changes. `readout(point)` describes the point under the pointer.
 */
export function chart(label, { onzoom, onreset } = {}) {
  const plot = h(".plot");
  const tip = h(".readout", { hidden: true });
  const node = h(".chart", { role: "img", "aria-label": label }, plot, tip);
  let build, figure, timer, touched;
  const hideTip = () => (tip.hidden = true);

  // In a task of its own, so that the page shows between charts, and several calls draw once.
  async function redraw() {
    if (!build) return;
    const Plotly = await loadPlotly();
    if (!Plotly) return fill(plot, empty("The chart could not be loaded."));
    clearTimeout(timer);
    timer = setTimeout(paint, 0, Plotly);
  }

  function paint(Plotly) {
    const { clientWidth: width, clientHeight: height } = node;
    if (!build || !width) return;
    const first = !figure;
    if (first) fill(plot);
    figure = build(width);
    const traces = figure.traces.map((trace) => ({ mode: "lines", hoverinfo: "none", ...trace }));
    Plotly.react(plot, traces, styled({ width, height, ...figure.layout }), CONFIG);
    if (first) listen();
  }

  function listen() {
    plot.on("plotly_hover", ({ points, event }) => {
      const x = event.clientX - node.getBoundingClientRect().left;
      fill(tip, figure.readout(points[0]));
      tip.hidden = false;
      const left = x > node.clientWidth / 2 ? x - tip.offsetWidth - rem() : x + rem();
      tip.style.left = `${Math.max(0, Math.min(left, node.clientWidth - tip.offsetWidth))}px`;
    });
    plot.on("plotly_unhover", () => touched || hideTip());
    // Plotly takes a tap for a drag that went nowhere. Its value stays until the next touch.
    plot.addEventListener("pointermove", (event) => (touched = event.pointerType === "touch"));
    plot.addEventListener("pointerup", ({ pointerType, target, clientX, clientY }) => {
      touched = pointerType === "touch";
      if (!touched) return;
      setTimeout(() => {
        window.Plotly.Fx.unhover(plot);
        target.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY, bubbles: true }));
      });
    });
    // A tap is followed by a click, and plotly counts the two as a double one.
    plot.on("plotly_doubleclick", () => touched || onreset?.());
    plot.on("plotly_relayout", ({ "xaxis.range[0]": from, "xaxis.range[1]": to }) => {
      if (from && to) onzoom?.([from, to]);
    });
  }

  const sizes = new ResizeObserver(() => {
    const { width, height } = plot.layout ?? {};
    if (width !== node.clientWidth || height !== node.clientHeight) redraw();
  });
  function dispose() {
    sizes.disconnect();
    removeEventListener("pointerdown", hideTip);
    removeEventListener("theme", redraw);
    removeEventListener("leave", dispose);
    if (figure) window.Plotly.purge(plot);
    build = figure = null;
  }
  sizes.observe(node);
  addEventListener("pointerdown", hideTip);
  addEventListener("theme", redraw);
  addEventListener("leave", dispose);
  return { node, dispose, draw: (next) => ((build = next), redraw()) };
}

function styled({ xaxis, yaxis, yaxis2, ...layout }) {
  const axis = {
    fixedrange: true,
    ticks: "",
    zeroline: false,
    gridcolor: colour("grid"),
    ticklabelstandoff: 6,
  };
  const spike = {
    spikemode: "across",
    spikethickness: -1,
    spikedash: "solid",
    spikecolor: colour("quiet"),
  };
  return {
    font: {
      family: getComputedStyle(document.body).fontFamily,
      size: 0.78 * rem(),
      color: colour("quiet"),
    },
    margin: { l: 2.6 * rem(), r: 0.5 * rem(), t: 0.5 * rem(), b: 1.8 * rem() },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hovermode: "x",
    hoverdistance: 3 * rem(), // a finger is wide, and nights are far apart
    dragmode: false,
    xaxis: { ...axis, ...spike, showspikes: true, showgrid: false, tickangle: 0, ...xaxis },
    yaxis: {
      ...axis,
      nticks: 6,
      exponentformat: "none",
      separatethousands: true,
      automargin: true,
      ...yaxis,
    },
    yaxis2: { ...axis, automargin: true, ...yaxis2 },
    ...layout,
  };
}
