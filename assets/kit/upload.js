// The upload control of components/kit/upload.py. It streams the file, which dcc.Upload cannot.
(() => {
  function send(file, reading, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", window.ceda.address("/api/upload"));
      request.responseType = "json";
      request.setRequestHeader("Content-Type", "application/octet-stream");
      request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
      request.setRequestHeader("X-Reading", encodeURIComponent(JSON.stringify(reading)));
      request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
      request.upload.onload = () => onProgress(1);
      request.onerror = () =>
        reject({
          error: `${file.name} did not arrive. Check that it is a file and that CEDA is running.`,
        });
      request.onload = () => {
        if (request.status === 200) return resolve(request.response.key);
        reject({ error: `The server refused the file (${request.status}).`, ...request.response });
      };
      request.send(file);
    });
  }

  const whyWaiting = () =>
    fetch(window.ceda.address("/api/upload"))
      .then(async (answer) => (await answer.json()).waiting)
      .catch(() => null);

  // Asks how to read a refused file, which waits in the browser and not on the server.
  function Question({ refusal: { error, fields, sheets }, choices, onAnswer, onCancel }) {
    const h = window.React.createElement;
    const control = (name) => {
      if (name === "header_row") {
        return h("input", { name, type: "number", min: 0, placeholder: "Automatic" });
      }
      const options = name === "sheet" ? sheets.map((s) => [s, s]) : Object.entries(choices[name][1]);
      const option = ([value, text]) => h("option", { value }, text);
      return h("select", { name }, ...[["", "Automatic"], ...options].map(option));
    };
    const onSubmit = (event) => {
      event.preventDefault();
      const given = [...new FormData(event.target)].filter(([, value]) => value);
      const kinds = { header_row: Number, row_names: JSON.parse };
      const typed = ([name, value]) => [name, (kinds[name] ?? String)(value)];
      onAnswer(Object.fromEntries(given.map(typed)));
    };
    return h(
      "form",
      { className: "notice warning question", onSubmit, "aria-label": "How to read the file" },
      h("p", { role: "alert" }, error),
      h("p", { className: "muted" }, "Say how to read it, or mend the file and choose it again."),
      ...fields.map((name) => h("label", null, choices[name][0], control(name))),
      h("button", { className: "button primary" }, "Read it this way"),
      h("button", { className: "button", type: "button", onClick: onCancel }, "Cancel"),
    );
  }

  // With `into`, the file's key goes to that store, and the open data set stays.
  function Upload({ id, into, hint, maxBytes, tooLarge, choices }) {
    const { createElement: h, Fragment, useState } = window.React;
    const [sending, setSending] = useState(null);
    const [over, setOver] = useState(false);

    const [unclear, setUnclear] = useState(null);

    async function take(files, reading = {}) {
      if (sending || !files.length) return;
      if (files.length > 1) return window.ceda.say("Choose one file at a time.");
      const [file] = files;
      if (file.size > maxBytes) return window.ceda.say(tooLarge);
      window.ceda.say(null);
      setSending({ name: file.name, share: 0 });
      if (file !== unclear?.file) setUnclear(null);
      const asking = setInterval(async () => {
        const waiting = await whyWaiting();
        setSending((now) => now && { ...now, waiting });
      }, 1000);
      try {
        const key = await send(file, reading, (share) => setSending({ name: file.name, share }));
        setUnclear(null);
        if (into) window.ceda.set(into, { data: { key, at: Date.now() } });
        else window.ceda.open(key, reading);
      } catch (refusal) {
        if (choices && refusal.fields) setUnclear({ file, refusal });
        else window.ceda.say(refusal.error);
      }
      clearInterval(asking);
      setSending(null);
    }

    const input = h("input", {
      type: "file",
      "aria-label": "Upload a table",
      onChange: (event) => {
        take([...event.target.files]);
        // Without this, choosing the same file again would do nothing.
        event.target.value = "";
      },
    });
    const reading = sending?.share === 1;
    const words = sending
      ? [
          h("strong", null, `${reading ? "Reading" : "Uploading"} ${sending.name}…`),
          h("progress", { value: reading ? undefined : sending.share, "aria-label": "Upload" }),
          h("span", { className: "muted", role: "status" }, sending.waiting && `${sending.waiting}.`),
        ]
      : [
          h("strong", null, "Drop a table here, or ", h("u", null, "choose a file")),
          h("span", { className: "muted" }, hint),
        ];
    const zone = h(
      "label",
      {
        id,
        className: `upload${over ? " over" : ""}${sending ? " sending" : ""}`,
        onDragOver: () => setOver(true),
        onDragLeave: () => setOver(false),
        onDrop: (event) => {
          setOver(false);
          take([...event.dataTransfer.files]);
        },
      },
      input,
      ...words,
    );
    const question =
      unclear &&
      h(Question, {
        refusal: unclear.refusal,
        choices,
        onAnswer: (answers) => take([unclear.file], answers),
        onCancel: () => setUnclear(null),
      });
    return h(Fragment, null, zone, question);
  }

  // A file dropped beside the control would otherwise replace the page.
  for (const type of ["dragover", "drop"]) {
    window.addEventListener(type, (event) => {
      if (event.dataTransfer.types.includes("Files")) event.preventDefault();
    });
  }

  window.ceda_components = { Upload };
})();
