// Keeps figures as wide as their place. dcc.Graph's own `responsive` draws every new figure twice.
(() => {
  const places = new ResizeObserver((changes) => {
    for (const { target: plot, contentRect } of changes) {
      if (!plot.isConnected) places.unobserve(plot);
      else if (Math.abs(contentRect.width - plot._fullLayout?.width) > 2) Plotly.Plots.resize(plot);
    }
  });

  new MutationObserver((changes) => {
    for (const { target } of changes) {
      if (target.classList?.contains("js-plotly-plot")) places.observe(target);
    }
  }).observe(document, { childList: true, subtree: true });
})();
