// The link to one of CEDA's own paths, under whatever prefix it is served.
(window.ceda ??= {}).address = (path) =>
  JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix +
  path.slice(1);

// Takes off what the address held for one arrival. Dash's copy of the address follows the event.
window.ceda.clearAddress = () => {
  history.replaceState(null, "", location.pathname);
  setTimeout(() => dispatchEvent(new PopStateEvent("popstate")));
};
