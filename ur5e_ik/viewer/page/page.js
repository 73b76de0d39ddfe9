// What viser's own page lacks. It runs in a hidden frame of that page, and its <script> element has its settings.
const page = window.parent;
const settings = document.currentScript.dataset;
const STOP_BUTTON = "div:has(> .pendant-stop) + div button";

page.document.title = settings.title;

// viser takes the key for its command Stop only where no input has the focus.
function sendStop() {
  const key = new page.KeyboardEvent("keydown", { key: "Escape", code: "Escape", bubbles: true });
  page.document.body.dispatchEvent(key);
}

function listen(type, listener) {
  page.addEventListener(type, listener, { capture: true });
  window.addEventListener("pagehide", () => page.removeEventListener(type, listener, { capture: true }));
}

listen("keydown", (event) => {
  if (event.key === "Escape" && event.isTrusted) sendStop();
});

// Stop acts when it is pressed, not when it is released.
let pressedButton = null;
listen("pointerdown", (event) => {
  pressedButton = event.target.closest("button");
  if (pressedButton?.matches(STOP_BUTTON)) sendStop();
});

// Another tab starts at its top.
listen("click", (event) => {
  if (event.target.closest("div:has(> .pendant-tabs) ~ div")) {
    event.target.closest(".mantine-ScrollArea-viewport")?.scrollTo(0, 0);
  }
});

// A page that loses the focus may never hear that a jog button was released.
function releaseButton() {
  pressedButton?.dispatchEvent(new page.PointerEvent("pointercancel", { bubbles: true }));
}
listen("blur", (event) => {
  if (event.target === page) releaseButton();
});
listen("visibilitychange", releaseButton);

// A long touch on a jog button must not open a menu.
listen("contextmenu", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});

// Of a file that is too large, only enough is sent for the server to say so.
listen("change", (event) => {
  const file = event.target.files?.[0];
  const maxUpload = Number(settings.maxUpload);
  if (file && file.size > maxUpload) {
    const cut = new page.DataTransfer();
    cut.items.add(new page.File([file.slice(0, maxUpload + 1)], file.name));
    event.target.files = cut.files;
  }
});
