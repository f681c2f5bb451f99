// The upload control of components/upload.py. It streams the file, which dcc.Upload cannot.
(() => {
  function send(file, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", "/api/upload");
      request.responseType = "json";
      request.setRequestHeader("Content-Type", "application/octet-stream");
      request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
      request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
      request.upload.onload = () => onProgress(1);
      request.onerror = () =>
        reject(`${file.name} did not arrive. Check that it is a file and that CEDA is running.`);
      request.onload = () => {
        if (request.status === 200) return resolve(request.response.key);
        reject(request.response?.error ?? `The server refused the file (${request.status}).`);
      };
      request.send(file);
    });
  }

  // With `into`, the file's key goes to that store, and the open data set stays.
  function Upload({ id, into, hint, maxBytes, tooLarge }) {
    const { createElement: h, useState } = window.React;
    const [sending, setSending] = useState(null);
    const [over, setOver] = useState(false);

    async function take(files) {
      if (sending || !files.length) return;
      if (files.length > 1) return window.ceda.say("Choose one file at a time.");
      const [file] = files;
      if (file.size > maxBytes) return window.ceda.say(tooLarge);
      window.ceda.say(null);
      setSending({ name: file.name, share: 0 });
      await send(file, (share) => setSending({ name: file.name, share })).then(
        into ? (key) => window.ceda.set(into, { data: { key, at: Date.now() } }) : window.ceda.open,
        window.ceda.say,
      );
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
        ]
      : [
          h("strong", null, "Drop a table here, or ", h("u", null, "choose a file")),
          h("span", { className: "muted" }, hint),
        ];
    return h(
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
  }

  // A file dropped beside the control would otherwise replace the page.
  for (const type of ["dragover", "drop"]) {
    window.addEventListener(type, (event) => {
      if (event.dataTransfer.types.includes("Files")) event.preventDefault();
    });
  }

  window.ceda_components = { Upload };
})();
