"use strict";

const board = document.getElementById("board");
const state = document.getElementById("state");
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
// Three of the server's heartbeats.
const LONGEST_SILENCE = 45000;
// A browser has six connections to a server, so a tab that nobody looks at gives its own up.
const HIDDEN_PATIENCE = 5000;

let source, timer, resting;
let failures = 0;

function localise(part) {
  for (const time of part.querySelectorAll(".site-head time, .site-list time")) {
    time.textContent = clock.format(new Date(time.dateTime));
  }
}

// Leaves alone what has not changed, and so keeps the reader's selection and scrolling.
function mend(old, fresh) {
  if (old.childNodes.length !== fresh.childNodes.length) return old.replaceChildren(...fresh.childNodes);
  [...fresh.childNodes].forEach((node, index) => {
    const known = old.childNodes[index];
    if (known.isEqualNode(node)) return;
    if (node.hasChildNodes() && known.cloneNode().isEqualNode(node.cloneNode())) mend(known, node);
    else known.replaceWith(node);
  });
}

function say(kind, text) {
  if (state.className !== kind) [state.className, state.textContent] = [kind, text];
}

function disconnect() {
  clearTimeout(timer);
  source?.close();
  source = undefined;
}

function retry() {
  disconnect();
  say("lost", "Reconnecting. What you see may be out of date");
  timer = setTimeout(connect, Math.min(500 * 2 ** failures++, 15000) * (0.5 + Math.random()));
}

function heard() {
  failures = 0;
  say("live", "Live. This page stays current by itself");
  clearTimeout(timer);
  timer = setTimeout(retry, LONGEST_SILENCE);
}

function connect() {
  disconnect();
  const theme = document.documentElement.dataset.theme;
  source = new EventSource(`?format=events&theme=${theme}&shown=${board.dataset.revision}`);
  source.addEventListener("error", retry);
  source.addEventListener("beat", heard);
  source.addEventListener("board", (event) => {
    const { revision, title, html } = JSON.parse(event.data);
    const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
    localise(fresh);
    mend(board, fresh);
    [board.dataset.revision, document.title] = [revision, title];
    heard();
  });
  source.addEventListener("ended", () => {
    disconnect();
    board.replaceChildren();
    location.reload();
  });
}

function mindVisibility() {
  clearTimeout(resting);
  if (document.hidden) resting = setTimeout(disconnect, HIDDEN_PATIENCE);
  else if (!source) connect();
}

localise(document);
if (board) {
  say("waiting", "Connecting");
  connect();
  mindVisibility();
  document.addEventListener("visibilitychange", mindVisibility);
}
