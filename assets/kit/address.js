// The link to one of CEDA's own paths, under whatever prefix it is served.
(window.ceda ??= {}).address = (path) =>
  JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix +
  path.slice(1);
