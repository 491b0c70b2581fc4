// Slack's three kinds of text: plain, mrkdwn, and the elements of rich text.
import { element, link } from "./dom.js";

// The names of channels and people, by id.
export const names = new Map();

const EMOJI = {
  arrows_counterclockwise: "🔄", bar_chart: "📊", bell: "🔔", bust_in_silhouette: "👤", calendar: "📆",
  chart_with_upwards_trend: "📈", eyes: "👀", file_folder: "📁", information_source: "ℹ️", label: "🏷️",
  large_green_circle: "🟢", large_yellow_circle: "🟡", leftwards_arrow_with_hook: "↩️", lock: "🔒", mag: "🔍",
  newspaper: "📰", package: "📦", recycle: "♻️", red_circle: "🔴", repeat: "🔁", rewind: "⏪", robot_face: "🤖",
  rocket: "🚀", seedling: "🌱", sparkles: "✨", tada: "🎉", twisted_rightwards_arrows: "🔀", warning: "⚠️",
  wave: "👋", white_check_mark: "✅", x: "❌",
};
const STYLE_TAGS = { code: "code", bold: "strong", italic: "em", strike: "s" };
const MARK_TAGS = { "*": "strong", _: "em", "~": "s" };
const BRACKETED = "<(?<target>[^<>|]*)(?:\\|(?<label>[^<>]*))?>";
const LINKS = new RegExp(BRACKETED, "gu");
const MARKUP = new RegExp(
  [
    "```\\n?(?<fenced>[^]+?)```\\n?",
    "`(?<code>[^`\\n]+)`",
    "^(?:>|&gt;) ?(?<quoted>.*)\\n?",
    BRACKETED,
    "(?<![\\p{L}\\p{N}])(?<mark>[*_~])(?=\\S)(?<marked>(?:<[^<>]*>|[^<\\n])+?)(?<=\\S)\\k<mark>(?![\\p{L}\\p{N}])",
  ].join("|"),
  "gmu",
);

const emoji = (name) => (Object.hasOwn(EMOJI, name) ? EMOJI[name] : `:${name}:`);
const withEmoji = (text) => text.replace(/:([a-z_]+):/g, (_, name) => emoji(name));
const decoded = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const mention = (sign, id, label) => element("span.mention", sign + (names.get(id) ?? label ?? id));

export function textObject(object) {
  if (object.type === "mrkdwn") return mrkdwn(object.text);
  return [object.emoji === false ? object.text : withEmoji(object.text)];
}

export function mrkdwn(text, styled = true) {
  const nodes = [];
  let position = 0;
  for (const found of text.matchAll(styled ? MARKUP : LINKS)) {
    nodes.push(withEmoji(decoded(text.slice(position, found.index))), markup(found.groups));
    position = found.index + found[0].length;
  }
  return [...nodes, withEmoji(decoded(text.slice(position)))];
}

function markup({ fenced, code, quoted, mark, marked, target, label }) {
  if (fenced) return element("pre", mrkdwn(fenced, false));
  if (code) return element("code", mrkdwn(code, false));
  if (quoted !== undefined) return element("blockquote", mrkdwn(quoted));
  if (mark) return element(MARK_TAGS[mark], mrkdwn(marked));
  if (target.startsWith("!date^")) return decoded(label ?? "");
  if (/^[#@!]/.test(target)) return mention(target[0] === "#" ? "#" : "@", target.slice(1), label);
  return link(decoded(target), label ? mrkdwn(label) : decoded(target));
}

export function inline(item) {
  const styles = Object.keys(STYLE_TAGS).filter((style) => item.style?.[style]);
  const styled = (node) => styles.reduce((inner, style) => element(STYLE_TAGS[style], inner), node);
  return item.type === "link" ? link(item.url, styled(item.text)) : styled(item.text);
}
