// One review in full, with its findings marked. Users' text only ever becomes text nodes.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const number = (value) => value.toLocaleString("en");
const reviewCount = (count) => `${number(count)} review${count === 1 ? "" : "s"}`;

// The classes of each character. Offsets count code points, as Python's do.
function roles(review, column, characters, isChosen, phrase) {
  const things = characters.map(() => ""), opinions = [...things], hits = [...things];
  for (const chosen of [false, true]) {
    review.findings.forEach((finding, i) => {
      const [markColumn, aspectStart, aspectEnd, opinionStart, opinionEnd] = review.marks.slice(5 * i, 5 * i + 5);
      if (markColumn !== column || isChosen(finding) !== chosen) return;
      if (chosen) things.fill("aspect", aspectStart, aspectEnd);
      opinions.fill(`${chosen ? "opinion" : "aside"} ${finding.tone}`, opinionStart, opinionEnd);
    });
  }
  if (phrase) {
    const lower = characters.map((character) => character.toLowerCase());
    const owners = lower.flatMap((part, i) => Array(part.length).fill(i)), text = lower.join("");
    for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + phrase.length)) {
      hits.fill("hit", owners[at], owners[at + phrase.length - 1] + 1);
    }
  }
  return characters.map((_, i) => `${things[i]} ${opinions[i]} ${hits[i]}`.trim());
}

function markedText(review, column, isChosen, phrase) {
  const characters = Array.from(review.texts[column]);
  const classes = roles(review, column, characters, isChosen, phrase);
  const paragraph = element("p", "text");
  paragraph.dir = "auto";
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (classes[end] === classes[start]) continue;
    const run = characters.slice(start, end).join("");
    paragraph.append(classes[start] ? element("mark", classes[start], run) : run);
    start = end;
  }
  return paragraph;
}

function card(review, filters) {
  const isChosen = findingTest(filters);
  const facts = [
    ...(review.rating === null ? [] : [`Rated ${review.rating}`]),
    ...review.groups.map((code, column) => labels.by[column].names[code]),
    ...(review.date ? [review.date] : []),
    `row ${review.row}`,
  ];
  const made = element("li", "", element("p", "facts", ...facts.map((fact) => element("bdi", "", fact))));
  made.dataset.row = review.row;
  review.texts.forEach((text, column) => {
    if (text && labels.columns.length > 1) made.append(element("p", "column", labels.columns[column]));
    if (text) made.append(markedText(review, column, isChosen, searchPhrase(filters)));
  });
  const tags = new Map();
  for (const finding of review.findings.filter(isChosen)) {
    const issue = !labels.unnamed.includes(finding.issue) && labels.issues[finding.issue];
    const text = issue || [labels.themes[finding.theme], labels.topics[finding.topic]].filter(Boolean).join(": ");
    const sign = { NEG: "−", POS: "+", NEU: "=" }[finding.tone];
    if (text) tags.set(sign + text, element("bdi", finding.tone, `${sign} ${text}`));
  }
  made.append(element("p", "tags", ...tags.values()));
  return made;
}

