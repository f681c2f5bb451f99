// A link to a demo's exact view. All of it is after the #, which no server is sent.
(() => {
  const MARK = "#view=";
  const DAMAGED = "This link is damaged or cut short. Ask for it again, or open a demo.";
  const isDemo = (key) => window.ceda.isDemo(key);
  const through = (data, stream) => new Response(new Blob([data]).stream().pipeThrough(stream));

  async function pack(view) {
    const packed = through(JSON.stringify(view), new CompressionStream("deflate"));
    const bytes = new Uint8Array(await packed.arrayBuffer());
    return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_");
  }

  async function unpack(text) {
    const plain = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(plain, (letter) => letter.charCodeAt(0));
    const view = await through(bytes, new DecompressionStream("deflate")).json();
    if (!isDemo(view.key) || !view.recipe || !view.choices) throw new Error(DAMAGED);
    return view;
  }

  async function copyLink() {
    const state = window.ceda.currentState();
    if (!isDemo(state.key)) return;
    const view = await pack({ ...state, choices: window.ceda.readChoices(), top: scrollY });
    const link = location.origin + location.pathname + MARK + view.replace(/=+$/, "");
    try {
      await navigator.clipboard.writeText(link);
      window.ceda.say("Link copied. It opens this demo with this page and these choices.");
    } catch {
      // Browsers offer the clipboard only to localhost and https.
      window.prompt("Copy this link:", link);
    }
  }

  // The state that the address names, if it names one.
  async function linkedState() {
    if (!location.hash.startsWith(MARK)) return null;
    const text = location.hash.slice(MARK.length);
    window.ceda.clearAddress();
    const view = await unpack(text).catch(() => window.ceda.say(DAMAGED));
    if (!view) return null;
    window.ceda.wantChoices(location.pathname, view.choices);
    window.ceda.follow(() => scrollTo(0, view.top));
    return { key: view.key, recipe: view.recipe };
  }

  // A link pasted into a tab that shows the same page loads nothing by itself.
  addEventListener("hashchange", () => location.hash.startsWith(MARK) && location.reload());
  addEventListener("ceda:state", ({ detail }) =>
    document.documentElement.toggleAttribute("data-demo", isDemo(detail.key)),
  );

  Object.assign((window.ceda ??= {}), { copyLink, linkedState });
})();
