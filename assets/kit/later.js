// Figures and tables are slow to draw, and nothing answers a click meanwhile. So those in sight are
// drawn first, and the others, one at a time, once the reader scrolls, types or clicks in the page.
(() => {
  const { createElement: h, useEffect, useRef, useState } = window.React;
  const PAUSE_MS = 60;

  const waiting = new Map();
  let engaged = false;
  let timer;

  function draw(place) {
    const show = waiting.get(place);
    forget(place);
    show?.();
  }

  function forget(place) {
    waiting.delete(place);
    sight.unobserve(place);
  }

  function drawNextSoon() {
    if (timer || !waiting.size || !engaged) return;
    const distance = (place) => Math.abs(place.getBoundingClientRect().top);
    timer = setTimeout(() => {
      timer = null;
      const [nearest] = [...waiting.keys()].sort((a, b) => distance(a) - distance(b));
      if (nearest) draw(nearest);
      drawNextSoon();
    }, PAUSE_MS);
  }

  function engage(now) {
    engaged = now;
    drawNextSoon();
  }

  const drawEverything = () => [...waiting.keys()].forEach(draw);

  const sight = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) if (isIntersecting) draw(target);
    drawNextSoon();
  });

  // The empty room to show, or null once what belongs there is needed.
  function useRoom(height) {
    const [needed, setNeeded] = useState(false);
    const ref = useRef();
    useEffect(() => {
      const place = ref.current;
      waiting.set(place, () => setNeeded(true));
      sight.observe(place);
      return () => forget(place);
    }, []);
    return needed ? null : h("div", { ref, className: "undrawn", style: { height } });
  }

  // A table with less room than the `least` that its columns need has its rows wrapped.
  const tables = new ResizeObserver((changes) => {
    for (const { target: room, contentRect } of changes) {
      const scale = Number(getComputedStyle(room).getPropertyValue("--scale"));
      room.toggleAttribute("data-stacked", contentRect.width < scale * room.dataset.least);
    }
  });

  function Room({ height, least, children }) {
    const ref = useRef();
    useEffect(() => {
      const room = ref.current;
      if (least !== undefined) tables.observe(room);
      return () => tables.unobserve(room);
    }, [least]);
    useEffect(() => {
      const room = ref.current;
      const note = () => room.toggleAttribute("data-drawn", Boolean(room.querySelector(".main-svg, .ag-header-cell")));
      const drawing = new MutationObserver(() => note() && drawing.disconnect());
      if (!note()) drawing.observe(room, { childList: true, subtree: true });
      return () => drawing.disconnect();
    }, []);
    return h("div", { ref, className: "room", "data-least": least, style: { "--room": `${height}px` } }, children);
  }

  // A library may still be loading when its turn comes, so the style sheet keeps the room until then.
  const DrawnLater = ({ "data-room": height, "data-least": least, children }) =>
    useRoom(height) ?? h(Room, { height, least }, children);

  function Later({ children, height, setProps }) {
    const room = useRoom(height);
    useEffect(() => void (room || setProps({ needed: true })), [!room]);
    return children ?? room ?? h("div", { className: "undrawn", style: { height } });
  }

  // A tab opens another view, as a link does. The scroll bar belongs to the root.
  const inPage = (target) => Boolean(target.matches?.(":root, #page, #page *")) && !target.closest("[role=tab], a");

  for (const kind of ["wheel", "touchmove", "keydown"]) {
    addEventListener(kind, () => engage(true), { passive: true });
  }
  addEventListener("pointerdown", ({ target }) => engage(inPage(target)));
  addEventListener("beforeprint", () => window.ReactDOM.flushSync(drawEverything));

  Object.assign((window.ceda ??= {}), { drawEverything, DrawnLater });
  Object.assign((window.ceda_core ??= {}), { Later });
})();
