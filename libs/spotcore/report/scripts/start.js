// Anything on the page that names a spot or an image chooses it.
document.addEventListener("click", (event) => {
  const { spot, image } = event.target.closest("[data-spot], [data-image]")?.dataset ?? {};
  if (event.target.closest(".volcano a")) event.preventDefault();
  if (image !== undefined) {
    $("mode").value = "overlay";
    change({ image: Number(image), clicks: [] });
  }
  if (spot !== undefined) change({ spot: spotByNumber.get(Number(spot)) ?? null }, { centre: true });
});

change({ image: -1, contrast: data.firstContrast, edits: [] });
change({ spot: spotByNumber.get(data.top[0]) ?? spots.find((spot) => !spot.suspect) ?? spots[0] });
await picture(-1);
document.body.dataset.ready = "map";
for (const number of data.top) $(`spot-${number}`).replaceChildren(...(await card(spotByNumber.get(number))));
document.body.dataset.ready = "all";
