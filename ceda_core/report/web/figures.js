// Saves a figure with its caption underneath, in the dashboard and in a report alike.
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const FONT = "12px system-ui, Arial, sans-serif";
  const [LINE, MARGIN, PNG_SCALE] = [17, 10, 3];

  function wrapped(text, width) {
    const pen = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
    const lines = [];
    for (const word of text.split(/\s+/)) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && pen.measureText(longer).width <= width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  }

  function element(name, attributes, text = "") {
    const made = document.createElementNS(SVG, name);
    Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
    return Object.assign(made, { textContent: text });
  }

  async function captioned(plot, caption) {
    const [width, top] = [plot.clientWidth, plot.clientHeight];
    const address = await window.Plotly.toImage(plot, { format: "svg", width, height: top });
    const source = decodeURIComponent(address.slice(address.indexOf(",") + 1));
    const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    const lines = wrapped(caption, width - 2 * MARGIN);
    const height = top + LINE * lines.length + MARGIN;
    svg.setAttribute("height", height);
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.prepend(element("rect", { width, height, fill: "white" }));
    const place = (at) => ({ x: MARGIN, y: top + LINE * (at + 1), style: `font: ${FONT}` });
    svg.append(...lines.map((line, at) => element("text", place(at), line)));
    return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  }

  async function asPng(svg) {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const [width, height] = [image.width * PNG_SCALE, image.height * PNG_SCALE];
    const canvas = new OffscreenCanvas(width, height);
    canvas.getContext("2d").drawImage(image, 0, 0, width, height);
    URL.revokeObjectURL(image.src);
    return canvas.convertToBlob();
  }

  // A figure of the dashboard is explained by its card, and by the choices in the header bar.
  function captionOf(figure) {
    const own = figure.querySelector("figcaption")?.textContent;
    const design = [...document.querySelectorAll(".study-note")].map((note) => note.title);
    const isOfReport = !figure.closest("#page") || figure.closest("#report-preview");
    if (isOfReport) return own;
    const parts = [
      figure.getAttribute("aria-label"),
      own ?? figure.closest(".card")?.querySelector(".card-head p")?.textContent,
      document.getElementById("dataset")?.textContent,
      document.getElementById("who")?.textContent,
      ...design,
      "Exact, as on screen: small counts are not hidden",
    ];
    return parts.filter(Boolean).map((part) => part.replace(/\.?$/, ".")).join(" ");
  }

  async function saveFigure(button, format) {
    const figure = button.closest("figure");
    const svg = await captioned(figure.querySelector(".js-plotly-plot"), captionOf(figure));
    const href = URL.createObjectURL(format === "png" ? await asPng(svg) : svg);
    const name = figure.getAttribute("aria-label").replace(/[^\p{L}\p{N}]+/gu, "-");
    Object.assign(document.createElement("a"), { href, download: `${name}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  Object.assign((window.ceda ??= {}), { saveFigure });
})();
