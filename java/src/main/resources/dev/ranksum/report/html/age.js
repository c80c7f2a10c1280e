// A night that never started leaves the page of the one before, so an old page says that it is old.
(() => {
  "use strict";
  const notice = document.querySelector("[data-night]");
  const days = (Date.now() - Number(notice.dataset.night)) / 86400e3;
  if (days > 1.25) notice.textContent = `This night began ${days < 2 ? "over a day" : Math.floor(days) + " days"} ago.`;
})();
