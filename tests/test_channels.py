import cv2
import numpy as np
import pytest
import tifffile

from pyracell.channels import choose_channel
from pyracell.errors import InputError
from pyracell.field import Field
from pyracell.readers import field_from_array, find_sources
from pyracell.stains import Stain, stain_of


def named(*names):
    return Field(np.arange(len(names))[:, None, None] * np.ones((9, 9)), names)


def discs(count, radius=8, thickness=-1):
    plane = np.random.default_rng(count).normal(100, 5, (160, 160))
    for y, x in list(np.ndindex(4, 4))[:count]:
        cv2.circle(plane, (20 + 40 * x, 20 + 40 * y), radius, 1000, thickness)
    return plane


@pytest.mark.parametrize(
    ("stain", "names"),
    [
        (
            Stain.NUCLEI,
            ["DAPI", "dapi_2", "HOECHST 33342", "Hoechst33342", "ConfocalDAPI", "H2B-mCherry", "NucBlue Live"],
        ),
        (
            Stain.DEAD,
            ["PI", "Propidium Iodide", "EthD-1", "SYTOX Green", "DRAQ7", "7-AAD", "dead nuclei", "DAPI (dead)"],
        ),
        (Stain.LIVE, ["Calcein AM", "calcein-AM", "live"]),
        (Stain.BODY, ["CellMask Deep Red", "Phalloidin"]),
        (Stain.TRANSMITTED, ["Brightfield", "Phase Contrast", "DIC", "TL 25"]),
        (None, ["GFP", "1", "Alexa 488", "spindle", "nucleolin", "pH3", "PI3K", "liver"]),
    ],
)
def test_stains_are_known_by_name(stain, names):
    assert {name: stain_of(name) for name in names} == dict.fromkeys(names, stain)


@pytest.mark.parametrize(
    ("names", "chosen", "shows"),
    [
        (("GFP", "PI", "Hoechst"), "Hoechst", "nuclei"),
        (("PI", "Calcein"), "Calcein", "cells"),
        (("SYTOX", "GFP"), "GFP", "unknown"),
        (("GFP", "Phase"), "Phase", "cells"),
    ],
)
def test_names_decide_and_never_for_a_dead_cell_dye(names, chosen, shows):
    choice = choose_channel(named(*names))
    assert (choice.name, choice.shows, choice.guessed) == (chosen, shows, False)
    assert (choice.image == names.index(chosen)).all()


@pytest.mark.parametrize("channel", [2, "2", "FITC BP", "fitc bp", "Fitc"])
def test_a_channel_is_given_by_name_or_number(channel):
    assert choose_channel(named("DAPI", "FITC BP", "TRITC BP"), channel).index == 1


@pytest.mark.parametrize("channel", [0, 4, -1, "Cy5", "BP", ""])
def test_a_wrong_channel_lists_the_right_ones(channel):
    with pytest.raises(InputError, match=r"1 \(DAPI\), 2 \(FITC BP\), 3"):
        choose_channel(named("DAPI", "FITC BP", "TRITC BP"), channel)


def test_colour_goes_as_colour_and_grey_saved_in_colour_as_grey():
    picture = np.random.default_rng(0).integers(0, 255, (9, 9, 3), "u1")
    np.testing.assert_array_equal(choose_channel(field_from_array(picture)).image, picture)
    np.testing.assert_array_equal(choose_channel(field_from_array(picture), "Blue").image, picture[..., 2])
    np.testing.assert_array_equal(choose_channel(field_from_array(picture[..., [0, 0, 0]])).image, picture[..., 0])


@pytest.mark.parametrize(
    "other",
    [discs(0), discs(4), discs(16, 1), discs(16, 16, 2), 1100 - discs(16), np.zeros((160, 160)), discs(0) * np.nan],
    ids=["noise", "some nuclei", "spots", "membranes", "bright-field", "black", "nan"],
)
def test_among_unnamed_channels_the_nuclei_are_picked(other):
    choice = choose_channel(field_from_array(np.stack([other, discs(16)])))
    assert (choice.name, choice.guessed) == ("2", True)


def test_a_run_is_counted_in_one_channel(tmp_path):
    for number in range(3):
        tifffile.imwrite(tmp_path / f"{number}.tif", np.stack([discs(2), discs(16)]))
    tifffile.imwrite(tmp_path / "killed.tif", np.stack([discs(2), discs(0)]))
    assert [choose_channel(source.read()).name for source in find_sources([tmp_path]).sources] == ["2"] * 4
