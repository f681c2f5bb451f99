// Dash's requests: sent until they are answered, and with no view's answer undoing a newer choice.
(() => {
  const RETRY_MS = 2000;
  const CONTROLS = "input, [role=option], .mantine-Pill-remove, .mantine-Slider-root, .ag-row";
  const PASSING = [401, 429, 502, 503, 504]; // Signed out, or a proxy's word that CEDA is away.
  const UNREACHABLE =
    "The server does not answer, so this page may be out of date. Your choices are kept, and it " +
    "will catch up when CEDA is running again.";
  const REFUSED = "The server refused a request. Reload the page; your choices are kept.";
  const SIGNED_OUT = "The server needs its token again. Reload the page to sign in.";

  const plainFetch = window.fetch;
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const edits = new Set();
  let cutOff = false;

  // An answer may break off midway. Once it is whole, Dash takes it in before any further click.
  async function whole(answer) {
    const text = await answer.text();
    return Object.assign(answer, { text: async () => text, json: async () => JSON.parse(text) });
  }

  // Dash tells only the console about a failed callback, which would leave a bar running forever,
  // or an old figure under a new choice. It drops the answer if a newer choice has overtaken it.
  async function answered(address, options) {
    for (;;) {
      const answer = await plainFetch(address, options).then(whole).catch(() => null);
      if (answer && !PASSING.includes(answer.status)) {
        if (!answer.ok) window.ceda.say(REFUSED);
        else if (cutOff) window.ceda.say(null);
        cutOff = false;
        return answer;
      }
      cutOff = true;
      window.ceda.say(answer?.status === 401 ? SIGNED_OUT : UNREACHABLE);
      await pause(RETRY_MS);
    }
  }

  // Mantine and Dash pass a change on in several turns of the event loop, however long each takes.
  async function someTurns() {
    for (let turn = 0; turn < 5; turn++) await pause(5);
  }

  function noteEdit(over) {
    edits.add(over);
    over.then(() => edits.delete(over));
  }

  // A view that was rendered before an edit would put its control back, and so undo the choice.
  async function afterEdits(answer) {
    while (edits.size) await Promise.all(edits);
    return answer;
  }

  const noteChoice = ({ target }) => target.closest?.(CONTROLS) && noteEdit(someTurns());
  for (const kind of ["click", "keydown", "focusout"]) addEventListener(kind, noteChoice, true);

  window.fetch = (address, options) => {
    if (!String(address).includes("_dash-update-component")) return plainFetch(address, options);
    const [coming, { output }] = [answered(address, options), JSON.parse(options.body)];
    const adopted = ({ status }) => status === 200 && someTurns();
    const ended = (answer) => (answer.ok ? adopted(answer) : window.ceda.refuse());
    if (output.startsWith("state.data@")) noteEdit(coming.then(ended));
    return output.includes(".ticket") ? coming.then(afterEdits) : coming;
  };

  Object.assign((window.ceda ??= {}), { choosing: () => edits.size > 0 });
})();
