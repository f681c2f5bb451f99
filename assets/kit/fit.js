// Keeps figures as wide as their place. dcc.Graph's own `responsive` draws every new figure twice.
// On a narrow screen a figure is drawn wider until its text is whole, then shrunk a little to fit,
// and scrolls sideways if that is not enough.
(() => {
  const NARROW = 1100;
  const WIDEST = 1020; // A figure's place on a laptop, which every figure is made for.
  const LEAST_PLOT = 200;
  const LEAST_SCALE = 0.74;
  const STEP = 0.2;
  const TOUCH = 2; // Boxes of text are a little larger than their letters.

  const screenScale = () => Number(getComputedStyle(document.body).getPropertyValue("--scale"));
  const isNarrow = () => innerWidth / screenScale() < NARROW;
  const runs = new WeakMap();
  const widened = new WeakMap(); // The width that each figure was found to need.

  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  const cross = (a, b) => shared(a, b, "left", "right") > 0 && shared(a, b, "top", "bottom") > 2 * TOUCH;

  // The box of one text as seen from another, which may be slanted.
  function seenFrom(own, other) {
    const { x, y, width, height } = other.getBBox();
    const turn = own.getCTM().inverse().multiply(other.getCTM());
    const corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
    return new DOMQuad(...corners.map((corner) => new DOMPoint(...corner).matrixTransform(turn))).getBounds();
  }

  // How many texts cross the figure's sides or each other.
  function clashes(plot) {
    const frame = plot.getBoundingClientRect();
    const texts = [...plot.querySelectorAll("text:not(:has(.line)), text .line")]
      .map((text) => ({ text, box: text.getBoundingClientRect() }))
      .filter(({ text, box }) => box.width && text.textContent.trim());
    const reaches = ({ text }, other) => cross(seenFrom(text, text), seenFrom(text, other.text));
    const isSlanted = ({ text }) => Math.abs(text.getCTM().a * text.getCTM().b) > 0.01;
    const meet = (a, b) =>
      cross(a.box, b.box) && (!(isSlanted(a) || isSlanted(b)) || (reaches(a, b) && reaches(b, a)));
    const isOut = ({ box }) => box.left < frame.left - 1 || box.right > frame.right + 1;
    return texts.filter((a, at) => isOut(a) || texts.slice(0, at).some((b) => meet(a, b))).length;
  }

  // Draws the figure at `width`, or at that of its place.
  async function draw(plot, room, width) {
    const scale = width && Math.max(room.clientWidth / width, LEAST_SCALE * screenScale());
    room.toggleAttribute("data-widened", Boolean(width));
    room.style.setProperty("--scale", scale ?? "");
    room.style.setProperty("--least", width ? `${width}px` : "");
    const scrolls = width && scale * width > room.clientWidth + 1;
    room.toggleAttribute("data-scrolls", Boolean(scrolls));
    if (scrolls) room.tabIndex = 0;
    else room.removeAttribute("tabindex");
    const pixels = Math.round(width ?? room.clientWidth / screenScale());
    if (!plot._fullLayout || Math.abs(pixels - plot._fullLayout.width) <= 2) return;
    // After `Plotly.Plots.resize`, Dash would draw the figure a second time.
    await Plotly.react(plot, plot.data, { ...plot.layout, width: pixels });
  }

  async function widen(plot, room, isCurrent) {
    if (!isNarrow()) return draw(plot, room, null);
    const before = widened.get(plot);
    if (room.clientWidth / screenScale() <= before?.tooNarrow) return draw(plot, room, before.width);
    await draw(plot, room, null);
    let [width, tooNarrow, best] = [null, 0, { faults: Infinity }];
    while (isCurrent() && plot._fullLayout) {
      const { width: drawn, _size: area, margin } = plot._fullLayout;
      const lacking = Math.max(Math.floor(LEAST_PLOT - Math.min(area.w, drawn - margin.l - margin.r)), 0);
      const faults = lacking + clashes(plot);
      if (faults < best.faults) best = { faults, width };
      if (!faults || (width ?? drawn) >= WIDEST) {
        if (best.width) widened.set(plot, { tooNarrow, width: best.width });
        return draw(plot, room, best.width);
      }
      tooNarrow = drawn;
      width = Math.round(Math.min(drawn + (lacking ? lacking + TOUCH + 1 : STEP * drawn), WIDEST));
      await draw(plot, room, width);
    }
  }

  async function fit(room) {
    const [plot, run] = [room.querySelector(".js-plotly-plot"), {}];
    if (!plot || !room.clientWidth) return;
    runs.set(room, run);
    room.toggleAttribute("data-fitting", true);
    const isCurrent = () => runs.get(room) === run;
    try {
      await widen(plot, room, isCurrent);
    } finally {
      if (isCurrent()) room.toggleAttribute("data-fitting", false);
    }
  }

  const sizes = new WeakMap();
  const places = new ResizeObserver((changes) => {
    for (const { target: room } of changes) {
      const size = `${room.clientWidth} ${screenScale()}`;
      if (!room.isConnected) places.unobserve(room);
      else if (size !== sizes.get(room)) requestAnimationFrame(() => fit(room));
      sizes.set(room, size);
    }
  });

  const known = new WeakSet();
  new MutationObserver((changes) => {
    for (const { target: plot } of changes) {
      const room = plot.classList?.contains("js-plotly-plot") && plot.on && plot.closest(".room");
      if (!room || known.has(plot)) continue;
      known.add(plot);
      sizes.delete(room);
      places.unobserve(room);
      places.observe(room);
      let fitted = plot.data;
      plot.on("plotly_react", () => {
        if (plot.data === fitted) return;
        fitted = plot.data;
        widened.delete(plot);
        if (isNarrow()) fit(room);
      });
    }
  }).observe(document, { childList: true, subtree: true });
})();
