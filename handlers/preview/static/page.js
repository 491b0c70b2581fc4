import { content } from "./blocks.js";
import { button, byId, element, show } from "./dom.js";
import { drawSidebar } from "./sidebar.js";
import { names } from "./text.js";
import { drawChannel, drawThread, scrollToLast } from "./timeline.js";

const POLL_MILLISECONDS = 400;
const STOPPED = "The preview has stopped. Start it again to go on.";
const HOME = "home";

const narrow = matchMedia("(max-width: 900px)");
let state = null;
let refreshing = Promise.resolve();
let isPointerDown = false;

// The address holds the place, so that a reload and Back keep it. Without a channel the server picks one.
function view() {
  const [channel, thread] = location.hash.slice(1).split("/");
  return { channel, thread, isHome: channel === HOME };
}

// One at a time, so that a caller who waits sees the page as it is after its own action.
const refresh = () => (refreshing = refreshing.then(load, load));

async function load() {
  const { channel } = view();
  const fresh = await fetch(`state?channel=${encodeURIComponent(channel)}`)
    .then((response) => response.json())
    .catch(() => null);
  if (channel !== view().channel) return;
  if (!fresh) return report(STOPPED);
  if (byId("problem").textContent === STOPPED) report("");
  // A click is lost if its button moves or is redrawn between the press and the release.
  if (isPointerDown) return;
  state = fresh;
  if (!view().channel) history.replaceState(null, "", `#${state.channel}`);
  draw();
}

// Gives the response, or nothing if it failed.
async function act(path, form = {}, meanwhile = "") {
  report("");
  tell(meanwhile);
  const body = JSON.stringify({ channel: state?.channel, ...form });
  const response = await fetch(path, { method: "POST", body }).catch(() => null);
  tell("");
  if (!response?.ok) report(response ? await response.text() : STOPPED);
  await refresh();
  return response?.ok ? response : null;
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

const report = (problem) => document.querySelectorAll(".problem").forEach((node) => setText(node, problem));
const tell = (news) => setText(byId("status"), news);
const here = () => state.channels.find((channel) => channel.id === state.channel);
const reachesTheBot = (text) => text.includes("@commitcast") || (state && here().direct);
const isMenuOpen = () => narrow.matches && document.body.classList.contains("menu-open");

async function go(channel, thread) {
  const hash = `#${[channel, thread].filter(Boolean).join("/")}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
  await arrive();
}

async function arrive() {
  const closed = byId("replies").firstElementChild?.dataset.key;
  tell("");
  report("");
  setMenu(false);
  await (view().isHome ? act("home") : refresh());
  const parent = byId("messages").querySelector(`[data-key="${CSS.escape(view().thread ?? closed)}"]`);
  const opener = parent?.querySelector(".open-thread, .reply");
  parent?.scrollIntoView({ block: "nearest" });
  // On a phone, the focus in a text box would raise the keyboard over what was asked for.
  if (!byId("thread").hidden) byId(narrow.matches ? "close-thread" : "reply").focus();
  else if (opener?.checkVisibility()) opener.focus();
  else byId(narrow.matches || view().isHome ? "heading" : "command").focus();
}

function setMenu(isOpen) {
  document.body.classList.toggle("menu-open", isOpen);
  byId("open-menu").ariaExpanded = isOpen;
  shutOutWhatIsCovered();
}

function shutOutWhatIsCovered() {
  byId("main").inert = isMenuOpen() || (narrow.matches && !byId("thread").hidden);
}

const on = {
  choose: (channel) => go(channel),
  findSuspects: (ts) => act("suspects", { ts }),
  openThread: (ts) => go(state.channel, ts),
  press: (ts, label, nth) => act("click", { ts, label, nth }),
  showEarlier: () => act("earlier"),
  async visit({ channel, thread, command, symptom, words }) {
    await go(channel, thread);
    if (words) scrollToLast(byId("messages"), words);
    if (command) await act("command", { channel, text: command });
    if (symptom) await act("suspects", { channel, ts: symptom });
  },
};

function draw() {
  const { isHome, thread } = view();
  const { title, note, suggestions, topics, zone } = state.about;
  for (const [id, name] of Object.entries(state.people)) names.set(id, name);
  for (const { id, name, direct } of state.channels) names.set(id, direct ? "commitcast" : name);
  const heading = isHome ? "App Home" : here().direct ? "Direct messages" : `# ${here().name}`;
  const topic = (!isHome && topics[state.channel]) || "";
  document.title = `${heading} · ${title} · commitcast preview`;
  for (const [id, text] of Object.entries({ title, note, heading, topic })) setText(byId(id), text);
  byId("command").placeholder = `/commits ${suggestions[0] ?? "help"}`;
  show(byId("suggestions"), suggestions, (text) => button(".chip", () => act("command", { text }), text));
  drawSidebar(state, isHome, on);

  const parent = state.messages.find((entry) => entry.ts === thread);
  byId("home").hidden = !isHome;
  byId("messages").hidden = byId("composer").hidden = isHome;
  byId("thread").hidden = !parent;
  shutOutWhatIsCovered();
  drawChannel(isHome ? { ...state, channel: HOME } : state, on);
  drawThread(parent, zone, on.press);
  show(byId("home"), [state.home], (home) =>
    home ? content(home, (label, nth) => on.press(null, label, nth)) : element("p.notice", "Opening…"),
  );
}

// The boxes have several lines, since a pasted log is read line by line.
function sendWith(form, input, list, send) {
  byId(input).onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId(form).requestSubmit();
  };
  byId(form).onsubmit = async (event) => {
    event.preventDefault();
    const text = byId(input).value.trim();
    if (!text) return;
    byId(input).value = "";
    if (await send(text)) scrollToLast(byId(list));
    else byId(input).value ||= text;
  };
}

sendWith("composer", "command", "messages", (text) => {
  const isMessage = !text.startsWith("/") && reachesTheBot(text);
  return act(isMessage ? "message" : "command", { text });
});
sendWith("replier", "reply", "replies", async (text) => {
  if (reachesTheBot(text)) return act("message", { text, thread: view().thread });
  report("Write @commitcast before your question. As in Slack, the bot hears no other reply in a thread.");
});

async function sendDigests() {
  setMenu(false);
  const sent = await (await act("digests", {}, "Sending the digests…"))?.json();
  if (!sent) return;
  if (!sent.length) return tell("No channel has a digest to get. Try /commits subscribe with “weekly”.");
  await go(sent.includes(view().channel) ? view().channel : sent[0]);
  scrollToLast(byId("messages"));
  tell(`Sent a digest to ${sent.length} ${sent.length === 1 ? "channel" : "channels"}, each up to its latest commit.`);
}

function close() {
  if (isMenuOpen()) {
    setMenu(false);
    byId("open-menu").focus();
  } else if (view().thread) go(view().channel);
}

byId("send-digests").onclick = async ({ currentTarget }) => {
  if (currentTarget.ariaBusy) return;
  currentTarget.ariaBusy = true;
  await sendDigests();
  currentTarget.ariaBusy = null;
};
byId("open-menu").onclick = () => {
  setMenu(true);
  byId("close-menu").focus();
};
byId("home-tab").onclick = () => go(HOME);
for (const id of ["close-thread", "close-menu", "shade"]) byId(id).onclick = close;
addEventListener("keydown", ({ key }) => key === "Escape" && close());
addEventListener("popstate", arrive);
addEventListener("pointerdown", ({ button }) => (isPointerDown = button === 0));
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(type, () => (isPointerDown = false));
narrow.onchange = shutOutWhatIsCovered;

await arrive();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  await refresh();
}
