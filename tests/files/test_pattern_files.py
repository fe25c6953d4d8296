import numpy as np
import pytest
from PIL import Image

from pllonn import glyphs
from pllonn.errors import InputError
from pllonn.files.patterns import read_patterns, read_probes
from pllonn.network import train
from pllonn.patterns.pictures import Fitting

DIGITS = glyphs.five_and_seven()
FIVE = DIGITS["5"].reshape(5, 4) > 0
GREY = np.where(FIVE, 0, 255).astype(np.uint8)
FONT = """STARTFONT 2.1
FONTBOUNDINGBOX 3 4 0 -1
CHARS 2
STARTCHAR L
ENCODING 76
BBX 2 3 0 0
BITMAP
80
80
C0
ENDCHAR
STARTCHAR Omega
ENCODING 937
BBX 1 2 2 -1
BITMAP
80
80
ENDCHAR
ENDFONT
"""


def on_nothing(level):
    return Image.fromarray(np.dstack([np.full_like(GREY, level)] * 3 + [255 - GREY]))


PICTURES = {
    "bilevel.pbm": Image.fromarray(~FIVE),
    "grey.PNG": Image.fromarray(GREY),
    "faint.png": Image.fromarray(np.where(FIVE, 180, 240).astype(np.uint8)),
    "deep.png": Image.fromarray(np.where(FIVE, 9000, 60000).astype(np.uint16)),
    "twelve-bit.png": Image.fromarray(np.where(FIVE, 90, 4095).astype(np.uint16)),
    "mask.png": Image.fromarray((~FIVE).astype(np.uint8)),
    "float.tif": Image.fromarray(np.where(FIVE, 0, 1.02).astype(np.float32)),
    "pale-on-nothing.png": on_nothing(250),
    "palette.gif": Image.fromarray(GREY).convert("P"),
    "colour.bmp": Image.fromarray(GREY).convert("RGB"),
    "lossy.jpg": Image.fromarray(GREY),
    "print.tif": Image.fromarray(GREY).convert("CMYK"),
    "black-on-nothing.png": on_nothing(0),
    "white-on-nothing.png": on_nothing(255),
}


@pytest.mark.parametrize("name", PICTURES)
def test_black_is_plus_one_in_every_kind_of_picture(tmp_path, name):
    PICTURES[name].save(tmp_path / name)
    patterns = read_patterns(tmp_path / name)
    assert (patterns.spins.tolist(), patterns.shape) == ([DIGITS["5"].tolist()], (5, 4))


def test_thin_strokes_survive_scaling_and_noisy_paper_stays_white(tmp_path):
    paper = np.random.default_rng(0).normal(230, 5, (500, 400)).clip(0, 255).astype(np.uint8)
    Image.fromarray(paper).save(tmp_path / "blank.png")
    paper[50::100][FIVE.repeat(100, axis=1)] = 0
    Image.fromarray(paper).save(tmp_path / "drawn.png")
    patterns = read_patterns(tmp_path, fitting=Fitting((5, 4)))
    assert patterns.spins.tolist() == [[-1] * 20, DIGITS["5"].tolist()]


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "a.png", exif=exif)
    assert (read_patterns(tmp_path / "a.png").spins == DIGITS["5"]).all()


def grid(black, white, between="", end="\n", pixels=FIVE):
    return end.join(between.join(np.where(row, black, white)) for row in pixels) + end


@pytest.mark.parametrize(
    "text",
    [
        grid("#", "."),
        grid("#", ".", " "),
        grid("#", " ").replace("#   \n", "#\n"),
        "\ufeffThe digit five\r\n\r\n" + grid("X", "-", end="\r\n"),
        "# the digit five\n" + grid("#", "."),
        grid("1", "0"),
        grid("1", "0", " "),
        grid("1", "-1", ","),
        grid("1.0", "0.0", "\t"),
        grid("TRUE", "FALSE", ";"),
        grid("x", "", ","),
        "a;b;c;d\n" + grid("1", "0", ";") + ";;;\n",
        "0,1,2,3\n" + grid("1", "0", ","),
    ],
)
def test_text_grids_read_alike(tmp_path, text):
    (tmp_path / "five.txt").write_bytes(text.encode())
    patterns = read_patterns(tmp_path / "five.txt")
    assert (patterns.spins.tolist(), patterns.shape) == ([DIGITS["5"].tolist()], (5, 4))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (grid("1", "-1", ",", pixels=DIGITS.spins > 0), ("set-1", "set-2")),
        (grid("1", "0", pixels=DIGITS.spins > 0), ("set-1", "set-2")),
        ("\n".join(grid("#", ".", pixels=p.reshape(5, 4) > 0) for p in DIGITS.spins), None),
        ("".join(f"d{n},{','.join(map(str, DIGITS[n]))}\n" for n in "57"), ("d5", "d7")),
        ("".join(f"{n},{','.join(map(str, DIGITS[n]))}\n" for n in "57"), ("5", "7")),
    ],
)
def test_one_file_may_hold_many_patterns(tmp_path, text, names):
    (tmp_path / "set.csv").write_text(text)
    patterns = read_patterns(tmp_path / "set.csv")
    assert np.array_equal(patterns, DIGITS)
    assert patterns.names == (names or ("set-1", "set-2"))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("   \n#  \n   \n # \n", ["...", "#..", "...", ".#."]),
        ("#\n\n #\n###\n\n", ["#..", "...", ".#.", "###"]),
        ("x,,\n,,\n,x,x\n", ["#..", "...", ".##"]),
        ("##\n#\n\n #\n##\n", ["##", "#.", ".#", "##"]),
    ],
)
def test_white_rows_of_spaces_are_kept(tmp_path, text, rows):
    (tmp_path / "a.txt").write_text(text)
    patterns = read_patterns(tmp_path / "a.txt")
    assert grid("#", ".", pixels=patterns.spins.reshape(-1, patterns.shape[1]) > 0).split() == rows


def test_a_column_of_labels_is_not_taken_for_pixels(tmp_path):
    (tmp_path / "a.csv").write_text("Label,p0,p1,p2\n0,0,250,30\n1,200,0,255\n1,255,255,0\n")
    patterns = read_patterns(tmp_path / "a.csv", fitting=Fitting(threshold=128))
    assert patterns.names == ("0", "1", "1-2")
    assert patterns.spins.tolist() == [[-1, 1, -1], [1, -1, 1], [1, 1, -1]]


@pytest.mark.parametrize("text", ["a,b,label\n1,0,0\n0,0,1\n", "id,label,a,b\n7,0,1,0\n8,1,0,0\n"])
def test_labels_may_stand_in_any_column(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    patterns = read_patterns(tmp_path / "a.csv")
    assert (patterns.names, patterns.spins.tolist()) == (("0", "1"), [[1, -1], [-1, -1]])


def test_a_column_vector_is_one_pattern(tmp_path):
    np.save(tmp_path / "a.npy", DIGITS["5"][:, None])
    assert read_patterns(tmp_path / "a.npy").spins.tolist() == [DIGITS["5"].tolist()]


@pytest.mark.parametrize(
    "array",
    [
        DIGITS.spins,
        DIGITS.spins > 0,
        (DIGITS.spins.reshape(2, 5, 4) > 0) * 1.0,
        DIGITS.spins.reshape(2, 5, 4, 1),
    ],
)
def test_arrays_are_patterns_and_probes(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert np.array_equal(read_patterns(tmp_path / "a.npy"), DIGITS)
    assert np.array_equal(read_probes(tmp_path / "a.npy", train(DIGITS, rule="hebb")), DIGITS)


def test_glyphs_are_placed_in_the_fonts_cell(tmp_path):
    (tmp_path / "a.bdf").write_text(FONT, newline="\r\n")
    patterns = read_patterns(tmp_path / "a.bdf", chars="ΩL")
    assert patterns.names == ("Ω", "L")
    assert grid("#", ".", pixels=patterns.spins > 0).split() == ["........#..#", "#..#..##...."]
    with pytest.raises(InputError, match="no glyph for 'KM'"):
        read_patterns(tmp_path / "a.bdf", chars="K-M")


def test_folders_are_read_in_natural_order_without_clutter(tmp_path):
    for name in ("x/10.png", "x/2.png", "y/2.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(GREY).save(tmp_path / name)
    for name in ("Thumbs.db", "x/._2.png", "README.txt", "LICENSE"):
        (tmp_path / name).write_text("clutter")
    assert read_patterns(tmp_path).names == ("x/2", "10", "y/2")


def test_the_threshold_decides_what_is_black(tmp_path):
    Image.fromarray(np.array([[0, 100], [160, 255]], np.uint8)).save(tmp_path / "a.png")
    for level, black in ((50, 1), (128, 2), (200, 3)):
        patterns = read_patterns(tmp_path / "a.png", fitting=Fitting(threshold=level))
        assert (patterns.spins > 0).sum() == black


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"", "is empty"),
        ("a.png", b"not a picture", "not a picture"),
        ("a.pbm", b"P1\n4 5\n1 1 1", "cannot be read"),
        ("a.pbm", b"P4\n90000 90000\n", "too large"),
        ("a.pbm", b"P4\n200 200\n" + bytes(5000), "8,192 neurons"),
        ("a.npy", b"\x93NUMPY\x01\x00", "damaged"),
        ("a.txt", b"##.\n#.\n...\n", "line 2 has 2 pixels"),
        ("a.txt", b"#!..\n#...\n....\n", "line 1: '!'"),
        ("a.txt", b"0101\n0121\n1111\n", "line 2: '2'"),
        ("a.txt", b"OOO\nO..\n", "'.' and 'O' both mean white"),
        ("a.txt", b"XXX\nX++\n", "both mean black"),
        ("a.txt", b"##\n#.\n\n.#\n\n..\n##\n", "line 4 has 1 rows, but most have 2"),
        ("a.csv", b"1,0,1\n0,7,1\n", "not 7"),
        ("a.csv", b"1,0,-1\n0,1,1\n", "both 0 and -1"),
        ("a.bdf", FONT.replace("C0\n", "").encode(), "damaged at line 7"),
        ("a.bdf", b"hello", "not a BDF font"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}") as caught:
        read_patterns(tmp_path / name, chars="L" if name.endswith(".bdf") else None)
    assert "\n" not in str(caught.value)


def test_a_picture_on_its_side_is_refused_though_its_pixels_would_fit(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    Image.fromarray(GREY.T).save(tmp_path / "b.png")
    with pytest.raises(InputError, match=r"b.png: is 5x4, but .*a.png is 4x5"):
        read_patterns(tmp_path)


def test_objects_are_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="array of numbers"):
        read_patterns(tmp_path / "a.npy")


def test_characters_cannot_be_picked_from_pictures(tmp_path):
    (tmp_path / "A.txt").write_text("#.\n.#\n")
    with pytest.raises(InputError, match="a font, but none"):
        read_patterns(tmp_path, chars="A")
