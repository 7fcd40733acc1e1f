import csv
import io

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from pyracell.cli import app, evaluate
from pyracell.segmentation import Segmentation

CELLS = np.zeros((40, 60), np.uint8)
CELLS[5:15, 5:15], CELLS[20:30, 30:40] = 1, 2


class Threshold:
    sha256 = ""
    channel = None

    def segment(self, image, **_):
        count, labels = cv2.connectedComponents(np.uint8(image > 50))
        return Segmentation(labels, np.ones(count - 1, np.float32), count - 1, 1.0, 10.0, 100.0)


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.setattr("pyracell.model.load_model", lambda _: Threshold())

    def evaluate(files):
        for name, pixels in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / name)
        result = CliRunner().invoke(app, ["evaluate", str(tmp_path)], catch_exceptions=False)
        return result, list(csv.DictReader(io.StringIO(result.stdout)))

    return evaluate


def test_each_set_gets_a_row(run):
    one_missed = CELLS // 2 * 100
    result, rows = run(
        {"a/x.png": CELLS * 100, "a/x_masks.png": CELLS, "=b/x.png": one_missed, "=b/x_masks.png": CELLS}
    )
    assert result.exit_code == 0
    assert [[row[key] for key in ("set", "dsc", "ap50", "relative_error")] for row in rows] == [
        ["'=b", "0.666667", "0.5", "0.5"],
        ["a", "1", "1", "0"],
    ]


def test_bbbc005_is_scored_against_its_names_by_blur_and_stain(run):
    files = {f"BBBC005_v1_ground_truth/SIMCEPImages_A01_C4_F1_s15_w{w}.TIF": CELLS for w in "12"}
    files |= {f"BBBC005_v1_images/SIMCEPImages_A01_C4_F{f}_s15_w{w}.TIF": CELLS * 100 for f in (1, 23) for w in "12"}
    _, rows = run(files)
    assert [(row["focus"], row["stain"]) for row in rows] == [(f, w) for f in ("", "1", "23") for w in ("", "1", "2")]
    assert {(row["dsc"], row["ap50"], row["count_mae"]) for row in rows} == {("1", "", "2")}


def test_what_cannot_be_scored_is_named_and_the_rest_goes_on(run, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    files = dict.fromkeys(("x.png", "x_masks.png", "lost_masks.png", "bare.png", "cut.png"), CELLS * 100)
    result, rows = run(files | {"cut_masks.png": CELLS[:20], "broken_masks.png": CELLS})
    assert (result.exit_code, rows[0]["images"]) == (1, "1")
    assert all(name in result.stderr for name in ("lost_masks.png", "bare.png", "cut_masks.png", "broken.png"))


def test_a_terminal_gets_names_as_text_and_no_empty_columns(capsys):
    evaluate._print_table([dict.fromkeys(evaluate._SHOWN) | {"set": "[red]a", "relative_error": 0.0218}])
    assert capsys.readouterr().out.split()[-2:] == ["[red]a", "2.18%"]


def test_clicks_and_bare_counts_are_scored(run, tmp_path):
    (tmp_path / "clicks").mkdir()
    (tmp_path / "clicks" / "x_points.csv").write_text("x,y\n8,8\n10,10\n35,25\n")
    (tmp_path / "counts.csv").write_text("image,count\ny.png,4\n")
    _, rows = run({"clicks/x.png": CELLS * 100, "counted/y.png": CELLS * 100})
    figures = [[row[key] for key in ("set", "dsc", "click_f1", "count_mae")] for row in rows]
    assert figures == [["clicks", "", "0.8", "1"], ["counted", "", "", "2"]]
