// The pages work without this. It only saves pasting a link, reloading, and a futile upload.
"use strict";

const join = document.getElementById("join");
function followLink() {
  if (!join || !location.hash || location.hash === "#main") return;
  join.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  join.submit();
}
followLink();
addEventListener("hashchange", followLink);

const file = document.getElementById("file");
file?.addEventListener("change", () => {
  const limit = Number(file.dataset.maxMb);
  const isLarge = file.files[0]?.size > limit * 2 ** 20;
  file.setCustomValidity(isLarge ? `This zip is over the limit of ${limit} MB.` : "");
  file.reportValidity();
});

const progress = document.querySelector("#progress[data-open]");
async function followEntry() {
  try {
    const reply = await fetch(location.pathname);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const now = page.getElementById("progress");
    if (now && !now.hasAttribute("data-open")) return location.reload();
    if (now && now.textContent !== progress.textContent) progress.textContent = now.textContent;
  } catch {
    // The server is being restarted.
  }
  setTimeout(followEntry, 2000);
}
if (progress) setTimeout(followEntry, 1000);
