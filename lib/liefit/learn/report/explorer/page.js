// Shows the state, at the start and after every change.

function show() {
  showSliders();
  showItem();
  showPhoto();
  showCode();
  showMap();
}

document.title = $("title").textContent = `Transformations of ${data.title}`;
Object.assign($("verdict"), { textContent: data.verdict, className: data.verdict.includes("WARNING") ? "warning" : "" });
// A browser restores its own idea of the controls after a return to the page, so ours comes last.
onpopstate = onhashchange = onpageshow = () => setTimeout(() => { plotted = null; readAddress(); });
onresize = () => { showItem(); showMap(); };
// Of a text box, a browser would show only the caret's line.
document.addEventListener("keyup", ({ key, target }) => key === "Tab" && target.scrollIntoView({ block: "nearest" }));
readAddress();
