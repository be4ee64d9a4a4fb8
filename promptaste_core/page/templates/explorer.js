// The panel that every figure opens. Its filters are kept in the address, so a view can be passed on.

const PAGE = 50, MOST_OPTIONS = 1000, FACETS = 8, PREFIX = "#reviews?";
const [dialog, form, count, sample, facets, cards, more] = ["explorer", "filters", "count", "sample", "facets", "cards", "more"].map(
  (id) => document.getElementById(id),
);
let filters = {}, readable = [];

const coded = (names) => names.slice(0, MOST_OPTIONS).map((name, code) => [code, name]);
const wholeRatings = [...new Set(reviews.filter((r) => r.rating !== null).map((r) => Math.floor(r.rating)))];
const hasFractions = reviews.some((r) => r.rating % 1);
const OPTIONS = {
  tone: [["", "Anything"], ["NEG", "A complaint"], ["POS", "Praise"], ["NEU", "Something neutral"], ["none", "Nothing found"]],
  issue: [["", "Any"], ...coded(labels.issues)],
  theme: [["", "Any"], ...coded(labels.themes)],
  topic: [["", "Any"], ...coded(labels.topics)],
  since: [["", "Any time"], ...coded(labels.periods)],
  until: [["", "Any time"], ...coded(labels.periods)],
  rating: [
    ["", "Any"],
    ["any", "Rated"],
    ...wholeRatings.sort((a, b) => a - b).slice(0, MOST_OPTIONS).map((r) => [r, hasFractions ? `${r} to under ${r + 1}` : r]),
  ],
  order: [
    ...(labels.periods.length ? [["", "Newest first"], ["row", "As in the file"]] : [["", "As in the file"]]),
    ...(wholeRatings.length ? [["lowest", "Lowest rating"], ["highest", "Highest rating"]] : []),
  ],
  ...Object.fromEntries(labels.by.map(({ names }, column) => [`by${column}`, [["", "Any"], ...coded(names)]])),
};

// A link can choose what the list does not offer: a rare topic, all groups but one, or all the small ones.
function unlistedName(name, value) {
  if (name === "topic" || name === "issue") return labels[`${name}s`][value];
  const names = labels.by[name.slice(2)]?.names ?? [];
  return value.startsWith("!") ? `All but ${names[value.slice(1)]}` : (names[value] ?? "The smaller groups");
}

function showFilters() {
  form.elements.text.value = filters.text ?? "";
  for (const list of form.querySelectorAll("select")) {
    const value = filters[list.name] ?? "";
    if (!list.length) list.append(...OPTIONS[list.name].map(([code, name]) => new Option(name, code)));
    list.length = OPTIONS[list.name].length;
    list.value = value;
    if (list.value !== value) list.add(new Option(unlistedName(list.name, value), value, false, true));
  }
}

function showFacets(selected) {
  facets.replaceChildren();
  for (const [field, names, heading] of [["issue", labels.issues, "Issues"], ["topic", labels.topics, "Topics"]]) {
    const buttons = (filters[field] ? [] : facet(selected, filters, field, names.length)).slice(0, FACETS).map(([code, size]) => {
      const button = element("button", "", `${names[code]} ${number(size)}`);
      button.title = reviewCount(size);
      button.addEventListener("click", () => open({ ...filters, [field]: String(code) }));
      return button;
    });
    if (buttons.length) facets.append(element("p", "parts", element("span", "soft", heading), ...buttons));
  }
}

function showMore() {
  cards.append(...readable.slice(cards.children.length, cards.children.length + PAGE).map((review) => card(review, filters)));
  more.hidden = cards.children.length === readable.length;
  more.textContent = `Show more (${number(readable.length - cards.children.length)} left)`;
}

// `known` is the count of the figure that was followed, for pages too large to count every review.
function show(known) {
  const selected = select(filters), rated = selected.filter((r) => r.rating !== null);
  readable = selected.filter((review) => review.texts);
  const whole = labels.exact && !(searchPhrase(filters) && reviews.some((review) => !review.texts));
  const size = whole ? selected.length : known;
  count.replaceChildren(size === undefined ? `${reviewCount(selected.length)} in the sample` : reviewCount(size));
  if (whole && rated.length) {
    const mean = rated.reduce((sum, review) => sum + review.rating, 0) / rated.length;
    count.append(element("small", "", ` of ${number(labels.total)}, rated ${mean.toFixed(2)} on average`));
  } else if (whole) {
    count.append(element("small", "", ` of ${number(labels.total)}`));
  }
  sample.hidden = size === readable.length;
  sample.textContent = size === undefined
    ? "This page holds only a sample of the reviews, so more than these may match."
    : `The evidence is a sample: this page holds the text of ${number(readable.length)} of them.`;
  showFacets(whole ? selected : []);
  for (const list of form.querySelectorAll("select")) list.classList.toggle("set", list.value !== "");
  cards.replaceChildren();
  showMore();
  remember(PREFIX + new URLSearchParams(Object.entries(filters).filter(([, value]) => value)));
}

function remember(hash) {
  // A page inside a notebook has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", hash || location.href.split("#")[0]);
}

function open(chosen, known) {
  filters = chosen;
  showFilters();
  show(known);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  count.focus();
}

function follow(hash, known) {
  open(Object.fromEntries(new URLSearchParams(hash.slice(PREFIX.length))), known);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) dialog.close();
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const hash = link.getAttribute("href");
  if (hash.startsWith(PREFIX)) return follow(hash, Number(link.dataset.reviews));
  const section = document.querySelector(hash);
  section.tabIndex = -1;
  section.scrollIntoView();
  section.focus({ preventScroll: true });
});
form.addEventListener("input", () => {
  filters = Object.fromEntries(new FormData(form));
  show();
});
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  const shown = cards.children.length;
  showMore();
  cards.children[shown].tabIndex = -1;
  cards.children[shown].focus({ preventScroll: true });
});
dialog.addEventListener("close", () => dialog.open || remember(""));
document.getElementById("close").addEventListener("click", () => dialog.close());
document.getElementById("clear").addEventListener("click", () => open({}));
document.getElementById("browse").addEventListener("click", () => {
  open({});
  form.elements.text.focus();
});
addEventListener("hashchange", () => location.hash.startsWith(PREFIX) && follow(location.hash));

document.body.classList.add("live");
for (const id of ["browse", "hint"]) document.getElementById(id).hidden = false;
if (location.hash.startsWith(PREFIX)) follow(location.hash);
