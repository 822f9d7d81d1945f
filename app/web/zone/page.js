// One zone: what is wrong first, then its flow, then how the forecast comes about.

import { mute } from "../alerts/actions.js";
import { groupLink } from "../groups/list.js";
import { fill, h } from "../lib/dom.js";
import { whenNew } from "../lib/news.js";
import { isAdmin, mayOperate } from "../lib/session.js";
import { clock, now } from "../lib/time.js";
import { loadSummary } from "../overview/data.js";
import { isMuted } from "../overview/status.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { firstReadings } from "../setup/welcome.js";
import { addReadings } from "../setup/upload.js";
import { editZone } from "../setup/zone-form.js";
import { accuracyCard } from "./accuracy.js";
import { cleaningCard } from "./cleaning.js";
import { correctionCard } from "./correction.js";
import { loadAlerts, loadZone } from "./data.js";
import { download } from "./download.js";
import { figures } from "./figures.js";
import { flowCard } from "./flow.js";
import { historyCard } from "./history.js";
import { nightCard } from "./night.js";
import { notices } from "./notices.js";
import { profileCard } from "./profile.js";

export function zonePage(name) {
  const [title, tools, messages, numbers] = [
    h("div"),
    h(".actions.tools"),
    h(".stack.tight"),
    h("dl.card.figures"),
  ];
  const flow = flowCard();
  const [profile, accuracy, correction] = [profileCard(), accuracyCard(), correctionCard()];
  const cards = [profile, accuracy, nightCard(), historyCard(flow), cleaningCard(flow)];
  const fold = h(
    "details.fold",
    { ontoggle: () => show(latest) },
    h("summary", "How the forecast is corrected"),
    correction.node,
  );
  const details = h(
    ".details",
    cards.map((card) => card.node),
  );
  const [board, start] = [h(".stack", numbers, flow.node, details, fold), h("div")];
  const node = h(".stack", h("header.heading", title, tools), messages, start, board);
  const loadIfNew = whenNew(loadZone);
  let latest; // a button outlives the refresh that made it

  async function load() {
    const summary = await loadSummary(name);
    if (!summary) return null;
    const [data, alerts] = await Promise.all([loadIfNew(summary), loadAlerts(summary)]);
    return { ...data, summary, alerts };
  }

  function show(data) {
    latest = data;
    const about = data
      ? `${clock(now(), data.zone.timezone)} in ${data.zone.timezone}`
      : "There is no such zone, or this key may not see it.";
    fill(
      title,
      h("a.back", { href: "#" }, icon("back"), "All zones"),
      h("h1", name),
      h(
        "p.quiet",
        about,
        data?.zone.groups?.map((group) => [" · ", h("a", { href: groupLink(group) }, group)]),
      ),
    );
    const started = Boolean(data?.flow.measured.length || data?.flow.forecast.length);
    board.hidden = !started;
    fill(tools, data && toolbar(started));
    fill(messages, data && notices(data));
    fill(start, data && !started && !data.flow.demand.problem && firstReadings(data.zone));
    if (!started) return;
    for (const node of [profile.node, accuracy.node, fold]) node.hidden = !data.flow.series.days;
    fill(numbers, figures(data));
    for (const card of [flow, ...cards]) if (!card.node.hidden) card.show(data);
    if (fold.open && !fold.hidden) correction.show(data);
  }

  function toolbar(started) {
    const tool = (label, symbol, act) => button(label, act, { id: symbol, symbol });
    return [
      started &&
        mayOperate() &&
        !isMuted(latest.summary) &&
        tool("Mute", "muted", () => mute(latest.zone)),
      started && tool("Download", "download", () => download(latest, flow.range())),
      started && isAdmin() && tool("Add readings", "upload", () => addReadings(name)),
      isAdmin() && tool("Settings", "settings", () => editZone(latest.zone)),
    ];
  }

  return { node, title: name, load, show };
}
