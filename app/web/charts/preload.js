// Nothing takes longer to load than plotly, so a zone's page asks for it before its own modules.

import { address } from "../lib/address.js";
import { loadPlotly } from "./plot.js";

function preload() {
  if (address().has("zone")) loadPlotly();
}

addEventListener("hashchange", preload);
preload();
