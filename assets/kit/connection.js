// Follows Dash's requests through its renderer's hooks. An answer to an earlier revision of the tab
// is dropped, and a request that was dropped or lost is made again.
(() => {
  const RETRY_MS = 2000;
  const PASSING = [undefined, 401, 429, 502, 503, 504]; // No answer, signed out, or CEDA is away.
  const UNREACHABLE =
    "The server does not answer, so this page may be out of date. Your choices are kept, and it " +
    "will catch up when CEDA is running again.";
  const REFUSED = "The server refused a request. Reload the page; your choices are kept.";
  const SIGNED_OUT = "The server needs its token again. Reload the page to sign in.";
  const UNSENT = "Your last change did not reach the server. Make it again.";

  const open = new Map(); // Each callback's latest request, until its answer is taken.
  let afterwards; // While the server is away, the message for its return.
  let proposal;

  const propsOf = (id) => window.ceda.propsOf(id);
  const isView = ({ inputs }) => inputs.some(({ property }) => property === "poll");
  const isPress = ({ inputs }) => inputs.flat().every(({ property }) => property === "n_clicks");
  const isDownload = ({ state = [] }) => state.some(({ id }) => id === "download");
  const isEdit = (payload) => !payload.outputs && !isDownload(payload);
  const editing = () => [...open.values()].some(({ payload }) => isEdit(payload));

  function sent(payload) {
    open.set(payload.output, { payload, revision: window.ceda.revision() });
  }

  // Setting an input to its own value has Dash call again. Only the views follow the tab's store.
  function askAgain(request) {
    const { payload } = request;
    if (open.get(payload.output) !== request) return;
    open.delete(payload.output);
    const inputs = isView(payload) ? [{ id: "tab", property: "data" }] : payload.inputs.flat();
    const nameOf = ({ id, property }) => `${window.dash_component_api.stringifyId(id)}.${property}`;
    const changed = inputs.filter((input) => payload.changedPropIds.includes(nameOf(input)));
    const causes = (changed.length ? changed : inputs.slice(0, 1)).filter(({ id }) => propsOf(id));
    for (const { id, property } of causes) window.ceda.set(id, { [property]: propsOf(id)[property] });
    if (!causes.length && isEdit(payload)) window.ceda.say((afterwards = UNSENT));
    window.ceda.stir();
  }

  function lost(request, status) {
    afterwards ??= null;
    window.ceda.say(status === 401 ? SIGNED_OUT : UNREACHABLE);
    setTimeout(askAgain, RETRY_MS, request);
  }

  // Dash would tell only the console, and leave an old figure under a new choice.
  function failed(request, result) {
    const { status } = result.error;
    if (PASSING.includes(status)) {
      delete result.error;
      return request && lost(request, status);
    }
    window.ceda.say(REFUSED);
    if (request && open.delete(request.payload.output) && isEdit(request.payload)) window.ceda.refuse();
  }

  // A newer value of the same control overtakes an edit, but each press of a button counts.
  function takeProposal(payload, isLatest) {
    if (proposal === propsOf("proposal").data) return;
    proposal = propsOf("proposal").data;
    if (isLatest || (isPress(payload) && !proposal.recipe)) window.ceda.consider(proposal);
  }

  function answered(callback, result) {
    if (callback.clientside_function) return;
    const [request, { payload }] = [open.get(callback.output), result];
    window.ceda.stir();
    if (result.error) return failed(request, result);
    if (afterwards !== undefined) window.ceda.say(afterwards);
    afterwards = undefined;
    const isLatest = request?.payload === payload;
    // A view that was rendered before a choice would put its control back.
    const draws = isView(payload) && Object.values(result.data).some((props) => "children" in props);
    if (draws && isLatest && (request.revision !== window.ceda.revision() || editing())) {
      result.data = {};
      window.ceda.until(() => !editing() && !window.ceda.choosing()).then(() => askAgain(request));
      return;
    }
    if (isLatest) open.delete(callback.output);
    takeProposal(payload, isLatest);
    window.ceda.recallInAnswer(payload, result.data);
  }

  // Dash does not catch an answer that breaks off midway.
  addEventListener("unhandledrejection", ({ reason }) => {
    if (/fetch|network|load failed|input stream/i.test(reason?.message)) open.forEach((request) => lost(request));
  });

  // Dash's queues also have the callbacks that are not sent yet.
  function queued() {
    const { requested, prioritized, blocked, executing, watched, executed } =
      window.dash_stores[0].getState().callbacks;
    return [requested, prioritized, blocked, executing, watched, executed].flat();
  }

  const isPoll = (causes) => causes.length > 0 && causes.every((cause) => cause.endsWith(".poll"));
  const asking = () => open.size > 0 || queued().length > 0;

  // Whether a value on screen may still change. Polls and downloads change none.
  const changing = () =>
    [...open.values()].some(({ payload }) => !isPoll(payload.changedPropIds) && !isDownload(payload)) ||
    queued().some(({ callback, changedPropIds = {} }) => !isPoll(Object.keys(changedPropIds)) && !isDownload(callback));

  const hooks = { request_pre: sent, callback_resolved: answered };
  Object.assign((window.ceda ??= {}), { asking, changing, hooks });
})();
