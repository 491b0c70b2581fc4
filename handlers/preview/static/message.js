import { content } from "./blocks.js";
import { button, element } from "./dom.js";
import { names } from "./text.js";

export const dateOf = (entry) => new Date(Number(entry.ts) * 1000);

// `on` has `press` and, outside a thread, `openThread` and `findSuspects`.
export function message(entry, timeZone, on) {
  const time = element("time", dateOf(entry).toLocaleTimeString([], { timeStyle: "short", timeZone }));
  const name = entry.user ? names.get(entry.user) : "commitcast";
  const replies = on.openThread ? entry.replies.length : 0;
  const openThread = () => on.openThread(entry.ts);
  const byline = element(
    "div.byline",
    element("strong", name),
    !entry.user && element("span.badge", "APP"),
    time,
    entry.edited && element("span.edited", "(edited)"),
    entry.ephemeral && element("span.private", "Only visible to you"),
    on.openThread && !replies && !entry.ephemeral && button(".reply", openThread, "Reply"),
  );
  const avatar = entry.user
    ? element("div.avatar", name[0])
    : Object.assign(element("img.avatar"), { src: "icon.svg", alt: "" });
  const words = content(entry, (label, nth) => on.press(entry.ts, label, nth));
  const actions = element(
    "div.message-actions",
    replies && button(".open-thread", openThread, `${replies} ${replies === 1 ? "reply" : "replies"}`),
    entry.user && on.findSuspects && button("", () => on.findSuspects(entry.ts), "Find suspects"),
  );
  const body = element("div.body", byline, words, actions);
  const node = element(entry.ephemeral ? "article.message.ephemeral" : "article.message", avatar, body);
  node.dataset.key = entry.ts;
  return node;
}
