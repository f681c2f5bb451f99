// The place of a live view of components/kit/live/area.py. It polls while its ticket waits for jobs.
(() => {
  const { createElement: h, useEffect } = window.React;
  const POLL_MS = 100;

  function Live({ name: id, children, status, ticket, setProps }) {
    const loading = window.dash_component_api.useDashContext().useLoading();
    // The next poll is timed from the last answer, so a slow server is never asked twice at once.
    useEffect(() => {
      if (!ticket || !Object.keys(ticket.waiting).length) return undefined;
      const timer = setTimeout(() => setProps({ poll: Date.now() }), POLL_MS);
      return () => clearTimeout(timer);
    }, [ticket]);
    const body = { id: `${id}-body`, className: "live-body", "data-dash-is-loading": loading || undefined };
    return h(
      "div",
      { id, className: "live" },
      h("div", { id: `${id}-status`, className: "live-status" }, window.ceda.drawTree(status)),
      h("div", body, ...[children].flat()),
    );
  }

  Object.assign((window.ceda_core ??= {}), { Live });
})();
