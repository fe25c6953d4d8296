import pytest

from pllonn.errors import InputError
from pllonn.files.couplings.reading import read_couplings
from pllonn.files.matrices import read_phases


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_text(text)
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize("probes", [1, 2])
@pytest.mark.parametrize(
    "text",
    [
        "0,180,45,90,10,20\n",
        "# After 100 cycles\n0,180,45,90,10,20\n",
        "0\n180\n45\n90\n10\n20\n",
        "0,180,45\n90,10,20\n",
        "c0/n2/in,180\nc0/n1/in,0\nc0/n3/in,45\nc0/n4/in,90\nc0/n6/in,20\nc0/n5/in,10\n",
        ",phase\n1,180\n0,0\n2,45\n3,90\n4,10\n5,20\n",
        "0\n0\n180\n45\n90\n10\n20\n",
        "n2,n1,n3,n4,n5,n6\n180,0,45,90,10,20\n",
        "n2,180\nn1,0\nn3,45\nn4,90\nn5,10\nn6,20\n",
        "neuron,phase\n2,180\n1,0\n3,45\n4,90\n5,10\n6,20\n",
        "phase,neuron\n0,0\n180,1\n45,2\n90,3\n10,4\n20,5\n",
    ],
)
def test_phases_reach_their_own_neurons(saved, text, probes):
    assert read_phases(saved(text), (2, 3), probes).tolist() == [[0, 180, 45, 90, 10, 20]]


def test_each_probe_may_have_its_own_phases(saved):
    assert read_phases(saved("0,9,5\n7,0,2\n"), (1, 3), 2).tolist() == [[0, 9, 5], [7, 0, 2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,90\n180,10\n45,20\n", "has 3 by 2 phases"),
        ("neuron,phase\n1,0\n2,180\n3,45\n", "has 3 phases"),
        ("neuron\n1\n2\n3\n4\n5\n6\n", "no column of values"),
        ("neuron,phase\n1,\n2,\n3,\n4,\n5,\n6,\n", "no column of values"),
        ("phase_rad\n0\n3.14\n0\n0\n0\n0\n", "must be in degrees"),
        ("Phases in radians\n0,3.14,0,0,0,0\n", "must be in degrees"),
    ],
)
def test_numbers_that_are_not_these_phases_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        read_phases(saved(text), (2, 3), 1)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\na,0,1\nb,2,0\n",
        ",b,a\na,1,0\nb,0,2\n",
        ",n2,n1\nn2,0,2\nn1,1,0\n",
        ",1,0\n0,1,0\n1,0,2\n",
        ",10,20\n10,0,1\n20,2,0\n",
        "0,1\n2,0\n",
        "0,1\n0,1\n2,0\n",
        "Unnamed: 0,0,1\n0,0,1\n1,2,0\n",
        ",Unnamed: 0,0,1\n0,0,0,1\n1,1,2,0\n",
        '"V1" "V2"\n"1" 0 1\n"2" 2 0\n',
    ],
)
def test_weights_reach_their_own_neurons(saved, text):
    assert read_couplings(saved(text)).matrix.tolist() == [[0, 1], [2, 0]]
