// A click on a dot opens its group. One on a link, a cell or a row opens that pair's table.
// Figures list their features in `meta`.
window.dash_clientside = {
  ...window.dash_clientside,
  factors: {
    openDot(click) {
      const dot = click?.points.find(({ customdata }) => customdata)?.customdata;
      if (!dot) return window.dash_clientside.no_update;
      window.ceda.follow(() => document.getElementById("factors-group")?.scrollIntoView({ block: "nearest" }));
      return JSON.parse(dot);
    },
  },
  associations: {
    open(link, cell, rows, network, heatmap) {
      const { callback_context: context, no_update: nothing, set_props: set } = window.dash_clientside;
      const named = (figure, positions) => positions.map((at) => figure.layout.meta.names[at]);
      const pairs = {
        "associations-links": () => named(network, link.points[0].customdata),
        "associations-cells": () => named(heatmap, [cell.points[0].y, cell.points[0].x]),
        "associations-grid": () => JSON.parse(rows[0].key)[0],
      };
      const click = context.triggered.find(({ value }) => value?.points?.length || value?.length);
      if (!click) return [nothing, nothing];
      const [id, property] = click.prop_id.split(".");
      const pair = pairs[id]();
      // Forgetting the click lets the same pair be opened again.
      set(id, { [property]: id === "associations-grid" ? [] : null });
      if (pair[0] === pair[1]) return [nothing, nothing];
      // The dialog opens at once, and must not show the last pair's table meanwhile.
      set({ "associations-table": 0 }, { children: null });
      // The time makes this a new choice, and so draws it, even if the pair is the same.
      return [{ pair, time: Date.now() }, true];
    },
  },
};
