"use strict";

const PAGE = 48; // Inputs shown at a time.
const OPEN_UP_TO = 3; // So few inputs are shown with their evidence at once.

const filter = document.getElementById("filter");
const list = document.getElementById("list");
const [shownCount, moreButton] = document.getElementById("more").children;
const entries = Array.from(list.children, (element) => ({
  element,
  groups: element.dataset.groups.split(" "),
  title: element.querySelector("span").textContent.toLowerCase(),
}));
let limit = PAGE;

function annotatedPicture(element, description) {
  const image = document.createElement("img");
  image.loading = "lazy";
  image.alt = description;
  image.src = `${element.dataset.pictures}-faces.jpg`;
  return image;
}

function show(element) {
  element.hidden = false;
  const summary = element.querySelector("summary");
  if (summary && !summary.querySelector("img")) {
    summary.prepend(annotatedPicture(element, ""));
  }
}

function addEvidence(element) {
  if (!element.open || element.querySelector(":scope > img")) return;
  element.querySelector("summary").after(annotatedPicture(element, "The picture, with a box around each face"));
  element.querySelectorAll("p").forEach((face, index) => {
    const figures = document.getElementById("evidence").content.cloneNode(true);
    if (!("relief" in face.dataset)) figures.querySelector("[data-ending=relief]").remove();
    for (const figure of figures.querySelectorAll("figure")) {
      figure.querySelector("img").src = `${element.dataset.pictures}-face${index + 1}-${figure.dataset.ending}.png`;
    }
    face.after(figures);
  });
}

function update() {
  const group = filter.elements.group.value;
  const text = filter.elements.text.value.trim().toLowerCase();
  let matches = 0;
  for (const { element, groups, title } of entries) {
    const isMatch = (!group || groups.includes(group)) && title.includes(text);
    if (isMatch) matches += 1;
    if (isMatch && matches <= limit) show(element);
    else element.hidden = true;
  }
  shownCount.textContent = `Showing ${Math.min(limit, matches)} of ${matches.toLocaleString("en")}.`;
  moreButton.hidden = matches <= limit;
}

filter.addEventListener("input", () => {
  limit = PAGE;
  update();
});
filter.addEventListener("submit", (event) => event.preventDefault());
moreButton.addEventListener("click", () => {
  limit *= 2;
  update();
});
list.addEventListener("toggle", (event) => addEvidence(event.target), true);

update();
if (entries.length <= OPEN_UP_TO) {
  for (const element of list.querySelectorAll("details")) element.open = true;
}
