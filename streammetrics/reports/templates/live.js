
// A live page replaces its content with the server's, and keeps what the reader has done to it.
const REFRESH = 5000, LONGEST_WAIT = 30000; // milliseconds
const notice = Object.assign(document.createElement("p"), { className: "gone", role: "alert" });
let answeredAt = new Date();

// Parts are matched by their section's heading and their place in it.
function partsOf(selector) {
  const parts = new Map();
  for (const section of document.querySelectorAll("section")) {
    const name = section.querySelector("h2").textContent;
    section.querySelectorAll(selector).forEach((part, at) => parts.set(`${name} ${at}`, part));
  }
  return parts;
}

function carryOver(selector, read, write) {
  const states = Array.from(partsOf(selector), ([name, part]) => [name, read(part)]);
  return () => {
    const parts = partsOf(selector);
    for (const [name, state] of states) if (parts.has(name)) write(parts.get(name), state);
  };
}

function sortAgain(table, sorted) {
  const heading = sorted && table.tHead.rows[0].cells[sorted.cellIndex];
  while (heading && heading.ariaSort !== sorted.ariaSort) sortBy(table, heading);
}

function filterAgain(input, old) {
  input.value = old.value;
  input.dispatchEvent(new Event("input"));
}

function show(page) {
  const focused = document.activeElement;
  const top = Array.from(partsOf("h2")).findLast(([, own]) => own.getBoundingClientRect().top < 99);
  const offset = top?.[1].getBoundingClientRect().top;
  const steps = [
    carryOver("details", (own) => own.open, (own, open) => (own.open = open)),
    carryOver("table", (own) => own.querySelector("[aria-sort]"), sortAgain),
    carryOver("input[type=search]", (own) => own, filterAgain),
    carryOver("form", (own) => own, (own, old) => own.replaceWith(old)),
    carryOver(".scroll, figure", (own) => [own.scrollLeft, own.scrollTop], (own, at) => own.scrollTo(...at)),
    carryOver("input, select", (own) => own === focused, (own, had) => had && own.focus({ preventScroll: true })),
  ];
  const y = scrollY;
  for (const name of ["header", "main"]) document.querySelector(name).replaceWith(page[name]);
  document.querySelectorAll("table").forEach(enhance);
  steps.forEach((step) => step());
  scrollTo(scrollX, y);
  const heading = y && top && partsOf("h2").get(top[0]);
  if (heading) scrollBy(0, heading.getBoundingClientRect().top - offset);
}

async function fetchPage() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(LONGEST_WAIT) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [header, main] = ["header", "main"].map((own) => document.importNode(page.querySelector(own), true));
  // A chart has no height until it is decoded, and the page would jump.
  await Promise.allSettled(Array.from(main.querySelectorAll("img"), (own) => own.decode()));
  return { header, main };
}

async function refresh() {
  try {
    const page = await fetchPage();
    if (getSelection().isCollapsed && !document.activeElement.matches("select")) show(page);
    answeredAt = new Date();
    notice.remove();
  } catch {
    const time = answeredAt.toLocaleTimeString();
    notice.textContent = `The server does not answer. This page is from ${time}, and may be out of date.`;
    document.body.prepend(notice);
  }
  setTimeout(refresh, REFRESH);
}

setTimeout(refresh, REFRESH);
