// Draws Block Kit. The workspace has checked every block that reaches here.
import { element } from "./dom.js";
import { inline, mrkdwn, textObject } from "./text.js";

// `press(label, nth)` is called with a button's label and its place among those with the same one.
export function content(body, press) {
  if (!body.blocks?.length) return element("div.blocks", element("div", mrkdwn(body.text ?? "", body.mrkdwn !== false)));
  const labels = [];
  const drawButton = (item) => {
    const label = item.text.text;
    const nth = labels.filter((earlier) => earlier === label).length;
    labels.push(label);
    return Object.assign(element("button.button", textObject(item.text)), { onclick: () => press(label, nth) });
  };
  return element("div.blocks", body.blocks.map((block) => BLOCKS[block.type](block, drawButton)));
}

const BLOCKS = {
  actions: (block, drawButton) => element("div.actions", block.elements.map(drawButton)),
  context: (block) => element("div.context", block.elements.map((item) => element("span", textObject(item)))),
  data_visualization: barChart,
  divider: () => element("hr"),
  header: (block) => element("h3", textObject(block.text)),
  rich_text: (block) => element("div.rich", block.elements.map(richPart)),
  section: (block) => element("div", textObject(block.text)),
};

function richPart(part) {
  if (part.type !== "rich_text_list") {
    const tag = { rich_text_quote: "blockquote", rich_text_preformatted: "pre" }[part.type] ?? "div";
    return element(tag, part.elements.map(inline));
  }
  const items = part.elements.map((item) => element("li", item.elements.map(inline)));
  const list = element(part.style === "ordered" ? "ol" : "ul", items);
  list.start = (part.offset ?? 0) + 1;
  return list;
}

function barChart({ title, chart }) {
  const tallest = Math.max(1, ...chart.series.flatMap((series) => series.data.map((point) => point.value)));
  const columns = chart.axis_config.categories.map((category) => {
    const bars = chart.series.map((series) => {
      const { value } = series.data.find((point) => point.label === category);
      const bar = element("div.bar", element("span", String(value)));
      bar.title = `${series.name}, ${category}: ${value}`;
      bar.style.height = `${(100 * value) / tallest}%`;
      return bar;
    });
    return element("div.column", element("div.bars", bars), element("small", category));
  });
  const legend = chart.series.length > 1 && element("div.legend", chart.series.map(({ name }) => element("small", name)));
  return element("figure.chart", element("figcaption", title), element("div.plot", columns), legend);
}
