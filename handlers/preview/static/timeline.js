// The messages of a channel and of a thread, and where each list is scrolled to.
import { button, byId, element, show } from "./dom.js";
import { dateOf, message } from "./message.js";

const NEAR_THE_END = 60;

// By list, what it showed last: its place, and the `ts` of its last message.
const lastDrawn = new Map();

export function drawChannel(state, on) {
  const { zone } = state.about;
  const dayOf = (entry) => dateOf(entry).toLocaleDateString([], { dateStyle: "full", timeZone: zone });
  const dated = state.messages.flatMap((entry, index) =>
    index && dayOf(entry) === dayOf(state.messages[index - 1]) ? [entry] : [{ day: dayOf(entry) }, entry],
  );
  const top = state.earlier ? { earlier: true } : { notice: beginning(state) };
  drawList(byId("messages"), state.channel, [top, ...dated], (item) => {
    if (item.earlier) return button(".chip.earlier", on.showEarlier, "Show earlier posts");
    if (item.notice) return element("p.notice", item.notice);
    return item.day ? element("div.day", item.day) : message(item, zone, on);
  });
}

function beginning({ about, channel, channels, messages }) {
  if (channels.some(({ id, direct }) => direct && id === channel)) return "Here, whatever you write is a question.";
  if (!about.topics[channel]) return "No area posts here. Ask something below.";
  if (!messages.length) return "No commit in this history would have been posted here.";
  return "No earlier commit would have had a post here. Of past digests, only the last is shown.";
}

export function drawThread(parent, zone, press) {
  const entries = parent ? [{ ...parent, replies: [] }, ...parent.replies] : [];
  drawList(byId("replies"), parent?.ts, entries, (entry) => message(entry, zone, { press }));
}

function drawList(list, place, items, draw) {
  const before = lastDrawn.get(list);
  const messages = () => [...list.querySelectorAll(".message")];
  const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_THE_END;
  const anchor = messages().find((node) => node.offsetTop + node.offsetHeight > list.scrollTop);
  const [anchorTop, scrolled] = [anchor?.offsetTop, list.scrollTop];
  show(list, items, draw);
  const last = messages().at(-1);
  lastDrawn.set(list, { place, last: last?.dataset.key ?? "" });
  const hasGrown = last?.dataset.key > before?.last;
  if (before?.place !== place || (hasGrown && (wasAtEnd || last.matches(".ephemeral")))) {
    // A long message is read from its top, and a thread from its first.
    list.scrollTop = before?.place !== place && list.id === "replies" ? 0 : (last?.offsetTop ?? 0);
  } else if (anchor?.isConnected && anchor.offsetTop !== anchorTop) {
    list.scrollTop = scrolled + anchor.offsetTop - anchorTop;
  }
}

export function scrollToLast(list, words = "") {
  list.scrollTop = [...list.querySelectorAll(".message")].findLast((node) => node.textContent.includes(words))?.offsetTop ?? 0;
}
