// The reviews, and which of them a set of filters selects. Filters are strings by name, and "" allows anything.

const data = JSON.parse(document.getElementById("data").textContent);
const labels = data.labels;
const NOWHERE = -1;

const reviews = data.reviews.map(([[row, period, rating, groups, codes], words]) => {
  const findings = [];
  for (let i = 0; i < codes.length; i += 4) {
    findings.push({ tone: labels.tones[codes[i]], theme: codes[i + 1], topic: codes[i + 2], issue: codes[i + 3] });
  }
  const [date, texts, marks] = words ?? [""];
  return { row, period, rating, groups, findings, date, texts, marks, searched: texts?.join("\n").toLowerCase() };
});

const ORDERS = {
  "": (a, b) => (a.date === b.date ? 0 : a.date < b.date ? 1 : -1),
  lowest: (a, b) => (a.rating ?? 1e99) - (b.rating ?? 1e99),
  highest: (a, b) => (b.rating ?? -1e99) - (a.rating ?? -1e99),
  row: (a, b) => a.row - b.row,
};
const sorted = { "": [...reviews].sort(ORDERS[""]) };

// Tone, issue, theme and topic must hold of one and the same finding.
function findingTest(filters) {
  const codes = ["issue", "theme", "topic"].filter((field) => filters[field]).map((field) => [field, Number(filters[field])]);
  return (f) => (!filters.tone || f.tone === filters.tone) && codes.every(([field, code]) => f[field] === code);
}

// "3" is one group, "3-9" a run of them, and "!3" all the others that have a name.
function groupTest(selector, blanks) {
  const outside = selector.startsWith("!");
  const [first, last = first] = selector.replace("!", "").split("-").map(Number);
  return (code) => (first <= code && code <= last) !== outside && !(outside && blanks.includes(code));
}

function reviewTests(filters) {
  const tests = [];
  if (filters.row) tests.push((r) => r.row === Number(filters.row));
  if (filters.tone === "none") tests.push((r) => !r.findings.length);
  if ((filters.tone && filters.tone !== "none") || filters.issue || filters.theme || filters.topic) {
    const test = findingTest(filters);
    tests.push((r) => r.findings.some(test));
  }
  labels.by.forEach(({ blanks }, column) => {
    const test = filters[`by${column}`] && groupTest(filters[`by${column}`], blanks);
    if (test) tests.push((r) => test(r.groups[column]));
  });
  if (filters.since || filters.until) {
    const since = Number(filters.since || 0), until = Number(filters.until || Infinity);
    tests.push((r) => since <= r.period && r.period <= until);
  }
  if (filters.rating) {
    const rating = Number(filters.rating);
    tests.push((r) => r.rating !== null && (filters.rating === "any" || Math.floor(r.rating) === rating));
  }
  const phrase = searchPhrase(filters);
  if (phrase) tests.push((r) => r.searched?.includes(phrase));
  return tests;
}

function searchPhrase(filters) {
  return (filters.text ?? "").trim().toLowerCase();
}

function select(filters) {
  const order = Object.hasOwn(ORDERS, filters.order) ? filters.order : "";
  sorted[order] ??= [...sorted[""]].sort(ORDERS[order]);
  const tests = reviewTests(filters);
  return sorted[order].filter((review) => tests.every((test) => test(review)));
}

// For each issue or topic, the reviews that would be left if it were chosen too. Commonest first.
function facet(selected, filters, field, size) {
  const test = findingTest(filters);
  const counts = new Int32Array(size), lastRow = new Int32Array(size);
  for (const review of selected) {
    for (const finding of review.findings) {
      const code = finding[field];
      if (code !== NOWHERE && lastRow[code] !== review.row && test(finding)) {
        lastRow[code] = review.row;
        counts[code] += 1;
      }
    }
  }
  return [...counts.entries()].filter(([, count]) => count).sort((a, b) => b[1] - a[1]);
}

