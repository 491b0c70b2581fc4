import { button, byId, element, show } from "./dom.js";

export function drawSidebar(state, isHome, on) {
  const places = state.channels.map((channel) => ({ ...channel, current: channel.id === state.channel && !isHome }));
  const draw = (channel) => place(channel, () => on.choose(channel.id));
  show(byId("channels"), places.filter((channel) => !channel.direct), draw);
  show(byId("direct"), places.filter((channel) => channel.direct), draw);
  byId("home-tab").ariaCurrent = isHome;
  byId("tour").hidden = !state.about.tour.length;
  show(byId("stops"), state.about.tour, (stop) => row("→", stop.label, () => on.visit(stop)));
}

function row(sign, name, onclick, count) {
  const tally = count && element("span.count", String(count));
  return button(".place", onclick, element("span.sign", sign), element("span.name", name), tally);
}

function place({ name, direct, count, current }, onclick) {
  const node = direct ? row("@", "Direct messages", onclick, count) : row("#", name, onclick, count);
  node.dataset.channel = name;
  node.ariaCurrent = current;
  return node;
}
