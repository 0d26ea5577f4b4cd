// No content security policy covers WebRTC.
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;

// A refused navigation would leave an error page in the frame.
addEventListener("click", event => {
  const link = event.composedPath().find(node => node.matches?.("a[href], area[href]"));
  if (link && !/^(#|javascript:)/i.test(link.getAttribute("href"))) event.preventDefault();
}, true);

// The holder sends the theme.
addEventListener("message", event => {
  if (window === top || event.source !== top) return;
  event.stopImmediatePropagation();
  document.getElementById("canvas-theme")?.replaceChildren(event.data);
}, true);
