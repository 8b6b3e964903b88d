"""The page's script moves items as the library does."""

import shutil
import subprocess
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from liefit.io.pixels import displayable
from PIL import Image


def as_shown(image):
    return 255 * np.atleast_3d(displayable(image[None])[0])


@pytest.mark.parametrize("name", ["photos", "twenty", "local", "dense"])
def test_any_item_moves_as_the_library_moves_it(name, made, visit):
    model, dataset, path = made(name)
    strengths = np.resize([2, -1.5, 1.2, -2.4, 2.5], len(model.shares_))
    page = visit(path, "#item=item+7.png")
    page.slide(strengths)
    item = dataset.images[7:8]
    expected = as_shown(model.move(item, strengths)[0])
    assert np.abs(expected - as_shown(item[0])).mean() > 4
    assert np.abs(page.picture() - expected).mean() < 0.6
    if name == "photos":
        page.check("#look")
        expected = as_shown(model.move(item, strengths, look=True)[0])
        assert np.abs(page.picture() - expected).mean() < 0.6
    page.click("#reset")
    np.testing.assert_allclose(page.picture(), page.picture("original"), atol=1)


def test_vectors_move_as_the_library_moves_them(made, visit):
    model, dataset, path = made("vectors")
    page = visit(path)
    found = page.evaluate("async () => [...move(await itemAt(7), [2]).values]")
    np.testing.assert_allclose(found, model.apply(dataset.images[7:8], 0, 2)[0], atol=2e-3)
    assert page.get_attribute("#verdict", "class") == "warning"
    assert "usual spread between items" in page.text_content("#controls")


IN_FIREFOX = """<script>
addEventListener("error", ({ message }) => dump(`FOUND ${message}\\n`));
const drawn = async () => {
  do await new Promise(done => setTimeout(done, 100));
  while (document.getElementById("viewer").ariaBusy !== "false");
};
drawn().then(async () => {
  const slider = document.querySelector(".transformation input");
  slider.value = 2;
  for (const name of ["input", "change"]) slider.dispatchEvent(new Event(name));
  await drawn();
  dump(`FOUND ${location.hash} ${document.getElementById("moved").toDataURL()}\\n`);
});
</script>"""


@pytest.mark.parametrize("name", ["photos", "vectors"])
def test_firefox_draws_what_chromium_draws(name, made, visit, tmp_path):
    """Playwright cannot drive a stock Firefox, so the page drives itself and prints."""
    firefox = shutil.which("firefox-esr") or pytest.skip("needs Firefox")
    path = made(name)[2]
    (copy := tmp_path / "page.html").write_text(path.read_text("utf-8") + IN_FIREFOX, "utf-8")
    preferences = {"browser.dom.window.dump.enabled": "true"}
    preferences |= {"network.dns.disabled": "true", "network.proxy.type": 0}  # or it calls home
    lines = (f'user_pref("{key}", {value});\n' for key, value in preferences.items())
    (tmp_path / "user.js").write_text("".join(lines))
    command = ["timeout", "90", firefox, "--headless", "--profile", tmp_path, copy.as_uri()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        said = next(line for line in process.stdout if line.startswith("FOUND"))
        process.terminate()
    _, address, data = said.split()
    assert "by=2" in address
    theirs = Image.open(BytesIO(b64decode(data.split(",")[1]))).convert("RGB")
    assert np.abs(visit(path, address).picture() - np.asarray(theirs)).mean() < 1.5
