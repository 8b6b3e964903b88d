// The list of landmarks or labels. Its rows are kept, so that typing a name is never interrupted.

function renderList(entries) {
  const list = $("list");
  while (list.children.length > entries.length) list.lastChild.remove();
  while (list.children.length < entries.length) {
    list.append(element("li", {}, element("button"), element("input", { maxLength: 100, placeholder: "name" }), element("small")));
  }
  entries.forEach(({ badge, colour = "", name, note = "", kind = "", isCurrent, choose, rename }, k) => {
    const row = list.children[k], [button, input, small] = row.children;
    if (isCurrent && row.ariaCurrent !== "true") {
      list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
    }
    Object.assign(row, { className: kind, ariaCurrent: isCurrent });
    Object.assign(button, { textContent: badge, ariaLabel: `Choose ${badge}` });
    button.style.borderColor = colour;
    button.onclick = small.onclick = () => {
      choose();
      app.render();
    };
    input.ariaLabel = `Name of ${badge}`;
    input.onfocus = () => {
      input.select();
      choose();
    };
    input.onchange = () => input.value.trim() && input.value.trim() !== name && rename(input.value.trim());
    if (input !== document.activeElement) input.value = name === `${badge}` ? "" : name;
    small.textContent = note;
  });
}
