// The set-up stands above the page, so opening it from the header bar scrolls there.
Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), {
  showSetup(openedFor) {
    if (openedFor) window.scrollTo({ top: 0 });
  },
});
