// Polls for the live views of components/live.py, and notices when the server stops answering.
(() => {
  const POLL_MS = 100;
  const RETRY_MS = 2000;
  const UNREACHABLE = "The server does not answer. Check that CEDA is running; your choices are kept.";
  const SIGNED_OUT = "The server needs its token again. Open the link that ends in ?token=…";

  const timers = new Map();
  let cutOff = false;

  function pollLater(view, delay) {
    clearTimeout(timers.get(view));
    const poll = () => {
      if (document.getElementById(view)) window.ceda.set(`${view}-poll`, { data: Date.now() });
      else timers.delete(view);
    };
    timers.set(view, setTimeout(poll, delay));
  }

  // The next poll is timed from the last answer, so a slow server is never asked twice at once.
  function schedulePoll(ticket) {
    if (!ticket) return;
    if (Object.keys(ticket.waiting).length) return pollLater(ticket.view, POLL_MS);
    clearTimeout(timers.get(ticket.view));
    timers.delete(ticket.view);
  }

  function lose(text) {
    cutOff = true;
    window.ceda.say(text);
    for (const view of timers.keys()) pollLater(view, RETRY_MS);
  }

  // Dash tells only the console about a failed callback, which would leave a bar running forever.
  const plainFetch = window.fetch;
  window.fetch = async (address, options) => {
    if (!String(address).includes("_dash-update-component")) return plainFetch(address, options);
    const answer = await plainFetch(address, options).catch((error) => {
      lose(UNREACHABLE);
      throw error;
    });
    if (!answer.ok) lose(answer.status === 401 ? SIGNED_OUT : UNREACHABLE);
    else if (cutOff) window.ceda.say(null);
    cutOff = !answer.ok;
    return answer;
  };

  Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), { schedulePoll });
})();
