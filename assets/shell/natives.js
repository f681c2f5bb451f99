// Dash loads a polyfill that replaces these with far slower versions, and Plotly calls them for every
// colour and number. The page loads this file before the polyfill, and so can put them back.
(() => {
  const { parseFloat, parseInt } = window;
  const { trim, trimStart, trimEnd } = String.prototype;

  addEventListener("DOMContentLoaded", () => {
    for (const owner of [window, Number]) Object.assign(owner, { parseFloat, parseInt });
    Object.assign(String.prototype, { trim, trimStart, trimEnd });
  });
})();
