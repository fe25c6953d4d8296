"""``pllonn demo``"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from pllonn import glyphs
from pllonn.atomic import write_new_files
from pllonn.engines import open_engine
from pllonn.errors import DeviceError
from pllonn.files.patterns.images import as_png
from pllonn.network import Network, train
from pllonn.patterns import flip
from pllonn.scripts.options import engine_choice_options, json_option, one_of
from pllonn.scripts.options.paths import output_folder
from pllonn.scripts.options.shares import SHARE
from pllonn.scripts.output import print_json, progress_bar
from pllonn.scripts.output.drawing import side_by_side
from pllonn.types import Spins


@click.command()
@click.option("--letter", type=one_of(glyphs.letters().names), default="A", show_default=True)
@click.option("--flip", "share", type=SHARE, default=0.2, show_default=True, help="Share to flip.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the flipped pixels.")
@click.option(
    "--save",
    metavar="DIR",
    type=output_folder("letters.npz", "probe.png", "letters/*.png"),
    help="Only write letters.npz, letters/ and probe.png here, to try the other commands on.",
)
@engine_choice_options
@json_option
def command(
    letter: str,
    share: float,
    seed: int,
    save: Path | None,
    engine_choices: dict[str, Any],
    as_json: bool,
) -> None:
    """Recall a noisy letter on compiled gateware, checked against the model.

    Here the engine is rtl unless you name another.
    """
    letters = glyphs.letters()
    with progress_bar(1, "Training") as progress:
        network = train(letters, progress=progress)
    probe = flip(letters[letter], share, seed)
    if save:
        written = _save(save, network, probe)
        if as_json:
            print_json({"files": list(map(str, written))})
        else:
            click.echo(f"Wrote letters.npz, letters/ and probe.png in {save.resolve()}")
        return

    engine_choices.setdefault("name", "rtl")
    with open_engine(**engine_choices) as engine:
        recalls = network.recall(probe, engine=engine)
    result, runs, checked = recalls[0], recalls.runs, engine.name != "model"
    shared = {name: engine_choices[name] for name in ("build", "lag") if name in engine_choices}
    with open_engine(**shared) as model:
        if checked and not runs.agrees_with(network.recall(probe, engine=model).runs).all():
            raise DeviceError("the gateware and the model differ: run `pllonn verify`")
    if as_json:
        print_json(
            {
                "results": [result.as_record()],
                "engine": engine.name,
                "equals_model": checked or None,
            }
        )
        return
    flipped = int((probe != letters[letter]).sum())
    click.echo(f"{network.neurons} PLL neurons store the letters A to J.")
    click.echo(f"The probe is {letter} with {flipped} pixels flipped.\n")
    shown = {"stored": letters[letter], "probe": probe, "result": result.pattern}
    click.echo(side_by_side(shown, network.shape))
    click.echo(f"\nEngine {engine.name}: {result}.")
    if checked:
        click.echo("Its pattern, lock time, phases and frequencies equal the model's.")


def _save(folder: Path, network: Network, probe: Spins) -> list[Path]:
    pictures = {f"letters/{name}.png": network.patterns[i] for i, name in enumerate(network.names)}
    contents = {
        folder / name: as_png(pattern.reshape(network.shape))
        for name, pattern in (pictures | {"probe.png": probe}).items()
    }
    with TemporaryDirectory() as scratch:
        network.save(file := Path(scratch, "letters.npz"))
        contents[folder / file.name] = file.read_bytes()
    write_new_files(contents)
    return list(contents)
