// Notices when the server stops answering, and carries on when it is back.
(() => {
  const RETRY_MS = 2000;
  const PASSING = [401, 429, 502, 503, 504]; // Signed out, or a proxy's word that CEDA is away.
  const UNREACHABLE =
    "The server does not answer, so this page may be out of date. Your choices are kept, and it " +
    "will catch up when CEDA is running again.";
  const REFUSED = "The server refused a request. Reload the page; your choices are kept.";
  const SIGNED_OUT = "The server needs its token again. Reload the page to sign in.";

  let cutOff = false;

  // Dash tells only the console about a failed callback, which would leave a bar running forever,
  // or an old figure under a new choice. So the request is sent until it is answered; Dash drops
  // the answer if a newer choice has overtaken it.
  const plainFetch = window.fetch;
  const whole = (answer) => answer.clone().arrayBuffer().then(() => answer); // It may break off midway.
  window.fetch = async (address, options) => {
    if (!String(address).includes("_dash-update-component")) return plainFetch(address, options);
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
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  };
})();
