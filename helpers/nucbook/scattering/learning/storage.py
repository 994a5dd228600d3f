"""Networks in a ``.keras`` file: a zip archive that Keras can open, with two members of our own.

``nucbook.json`` describes the networks, and ``nucbook.weights`` holds their weights in one row
of float32. Loading reads these two alone. Version 1 has the weights only in Keras's HDF5 member.
"""

import io
import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.io.storage import Content, Format, MismatchError, reporting_damage, save
from nucbook.scattering.family import Family
from nucbook.scattering.learning import models
from nucbook.scattering.learning.models import NetworkChain, NoisyNetwork, Recipe, Scale
from nucbook.scattering.learning.training_sets import Setting
from nucbook.scattering.potentials import PION_STRENGTH, pion_malfliet_tjon, pion_yukawas
from nucbook.scattering.systems import saved_system

FORMAT = Format(None, version=2, meaning="file of networks", max_bytes=200_000_000)
_DESCRIPTION, _WEIGHTS = "nucbook.json", "nucbook.weights"
_MAX_DESCRIPTION = 10_000_000  # bytes, which is the losses of 200,000 epochs
_MAX_MEMBERS = 100  # We write five.


def _fingerprint(family: Family, version: int) -> FloatArray:
    """V of a few members at fixed radii, by which a family is known without storing its code."""
    if version == 1:
        radii, shares = np.array([0.3, 0.9, 2.1, 4.7]), np.array([[0.31], [0.67]])
    else:  # Multiples of the golden ratio give each parameter of each member a share of its own.
        multiples = np.arange(1, 4 * len(family.parameters) + 1).reshape(4, -1)
        radii, shares = np.geomspace(0.02, 50, 200), multiples * (1 + 5**0.5) / 2 % 1
    members = family.lower + shares * (family.upper - family.lower)
    return np.nan_to_num(family.evaluate(radii, members))


def save_networks(trained: NetworkChain | NoisyNetwork, path: str | Path) -> Path:
    """Write networks, with their scales, energies and prior, to a new ``.keras`` file.

    Parameters
    ----------
    trained : NetworkChain or NoisyNetwork
        From `train_networks` or `train_noisy_network`.
    path : str or pathlib.Path
        A name that ends in ``.keras``. If it is taken, a number is added, with a warning.

    Returns
    -------
    pathlib.Path
        The name that was used.
    """
    from nucbook.scattering.learning.backend import keras, perceptron  # Loads TensorFlow.

    if Path(path).suffix != ".keras":
        raise ValueError(f"{Path(path).name} must end in .keras.")
    networks = trained.networks if isinstance(trained, NetworkChain) else (trained.network,)
    if not networks:
        raise ValueError("A family of one parameter has no networks, so there is nothing to save.")
    family = trained.setting.family
    description = {
        "family": family.name,
        "parameters": family.parameters,
        "bounds": family.bounds,
        "fingerprint": _fingerprint(family, FORMAT.version),
        "system": asdict(trained.setting.system),
        "e_lab": trained.setting.e_lab,
        "ell": trained.setting.ell,
        "sigma": trained.sigma if isinstance(trained, NoisyNetwork) else None,
        "networks": [{k: v for k, v in asdict(n).items() if k != "weights"} for n in networks],
    }
    text = json.dumps(FORMAT.stamp(description), default=lambda array: array.tolist())
    weights = [weight for network in networks for weight in network.weights]
    links = []
    for network in networks:
        widths = network.recipe.widths(network.inputs.low.size, network.weights[-1].size)
        links.append(perceptron(widths, network.recipe.activation))
    inputs = [keras.Input(link.input_shape[1:]) for link in links]
    bundle = keras.Model(inputs, [link(x) for link, x in zip(links, inputs, strict=True)])
    bundle.set_weights(weights)

    def write(scratch: Path) -> None:
        bundle.save(scratch)
        with ZipFile(scratch, "a", ZIP_DEFLATED) as archive:
            archive.writestr(_DESCRIPTION, text)
            archive.writestr(_WEIGHTS, b"".join(w.astype("<f4").tobytes() for w in weights))
        load_networks(scratch, family)  # What could not be loaded is refused while it still exists.

    return save(path, write)


def _member(archive: ZipFile, name: str, limit: int = FORMAT.max_bytes) -> bytes:
    """One file of the archive. Never more than `limit` bytes are unpacked, whatever it claims."""
    entry = archive.getinfo(name)
    if entry.file_size > limit or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError(f"its {name} is over {limit // 10**6} MB, or not packed as Keras packs")
    with archive.open(entry) as member:
        return member.read(entry.file_size)


def _weights_from_hdf5(hdf5: bytes, recipes: list[Recipe]) -> bytes:
    """What ``nucbook.weights`` would hold, from the member that Keras writes."""
    names = [
        f"layers/sequential_{i}/layers/dense_{j}/vars/{k}".replace("_0", "")  # Keras omits a 0.
        for i, recipe in enumerate(recipes)
        for j in range(len(recipe.layers) + 1)
        for k in (0, 1)  # the matrix and the bias
    ]
    command = [sys.executable, "-P", str(Path(__file__).with_name("hdf5_arrays.py")), *names]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each would count against its memory.
    child = subprocess.run(command, input=hdf5, capture_output=True, env=one_thread)
    if child.returncode:
        raise ValueError("its weights cannot be read")
    return child.stdout


def _setting(stored: Content, family: Family, source: str) -> Setting:
    """The stored setting, once `family` is known to be the one that it was made with."""
    system, candidates = saved_system(stored["system"]), [family]
    if stored["version"] == 1:  # These two families had another tail by default.
        candidates.append(pion_malfliet_tjon(system, tail=PION_STRENGTH))
        candidates.append(pion_yukawas(len(family.parameters), tail=PION_STRENGTH))
    for candidate in candidates:
        if candidate.name == family.name and candidate.parameters == tuple(stored["parameters"]):
            bounded = candidate.with_bounds(stored["bounds"])
            found = _fingerprint(bounded, stored["version"])
            if np.allclose(found, np.reshape(stored["fingerprint"], found.shape), rtol=1e-6):
                return Setting(bounded, system, np.array(stored["e_lab"], float), stored["ell"])
    raise MismatchError(
        f"{source} was trained on the family {stored['family']!r:.80}; the family given, "
        f"{family.name!r}, has other potentials. Build it with the arguments used in training."
    )


def _build(stored: Content, archive: ZipFile, setting: Setting) -> NetworkChain | NoisyNetwork:
    n, energies = len(setting.family.parameters), setting.e_lab.size
    noisy = stored["sigma"] is not None
    # The inputs and targets of each network. A link of a chain sees the parameters before it.
    sizes = [(energies, n)] if noisy else [(energies + known, 1) for known in range(1, n)]
    links = list(zip(stored["networks"], sizes, strict=True))
    recipes = [Recipe(**entry["recipe"]) for entry, _ in links]
    if stored["version"] == 1:
        raw = _weights_from_hdf5(_member(archive, "model.weights.h5"), recipes)
    else:
        raw = _member(archive, _WEIGHTS)
    flat, networks = np.frombuffer(raw, "<f4"), []
    if not np.isfinite(flat).all():
        raise ValueError("a weight is not finite")
    for (entry, size), recipe in zip(links, recipes, strict=True):
        weights = models.split_weights(flat, recipe.widths(*size, noisy))
        flat = flat[sum(weight.size for weight in weights) :]
        inputs, outputs = _scale(entry["inputs"], size[0]), _scale(entry["outputs"], size[1])
        history = np.array(entry["loss"], dtype=float).reshape(recipe.epochs, 2)
        networks.append(
            models.Network(weights, inputs, outputs, recipe, history, float(entry["seconds"]))
        )
    if flat.size:
        raise ValueError("it has more weights than its layers")
    if noisy:
        return NoisyNetwork(setting, networks[0], setting.checked_errors(stored["sigma"]))
    return NetworkChain(setting, tuple(networks))


def _scale(stored: Content, size: int) -> Scale:
    low, high = (np.array(stored[end], dtype=float).reshape(size) for end in ("low", "high"))
    if not np.all((low < high) & (high - low < 1e100)):  # A wider one could overflow.
        raise ValueError("a scale is empty or far too wide")
    return Scale(low, high)


def load_networks(path: str | Path, family: Family) -> NetworkChain | NoisyNetwork:
    """Read what `save_networks` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or pathlib.Path
        A ``.keras`` file of at most 200 MB.
    family : Family
        The family that the networks were trained on, which a file cannot hold, since it is code.
        Its potentials are compared with some that were stored, and it takes the stored bounds.

    Returns
    -------
    NetworkChain or NoisyNetwork
        Whichever was saved.

    Raises
    ------
    ValueError
        If the file is damaged or too large, or `family` has other potentials.
    """
    path = FORMAT.open(path)
    with reporting_damage(path.name):
        content = path.read_bytes()
        if content.count(b"PK\x01\x02") > _MAX_MEMBERS:  # ZipFile would list them all at once.
            raise ValueError("it has too many members")
        archive = ZipFile(io.BytesIO(content))
        if _DESCRIPTION not in archive.namelist():
            raise MismatchError(f"{path.name} was not written by save_networks.")
        stored = json.loads(_member(archive, _DESCRIPTION, _MAX_DESCRIPTION))
    return FORMAT.parse(
        stored, path.name, lambda _: _build(stored, archive, _setting(stored, family, path.name))
    )
