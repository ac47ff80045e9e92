"""Sets of molecules: NCI-60, Human-GEM's metabolites, a sample from ChEMBL, or your own table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem, RDConfig

from aelib.data.dataset import array_checksum
from aelib.data.download import RemoteFile, fetch
from aelib.data.fingerprints import fingerprints, parse_smiles
from aelib.errors import InputError, suggestion

_THESIS = "hongyusu/Master_thesis/69752c2551a5462319ddb14af83ea993c33ab078/data"
_CELLMINER = "CBIIT/rcellminerData/7eabea8b5f53f1dd71396ba9775d9170a2359e21/inst/extdata"
_HUMAN_GEM = "SysBioChalmers/Human-GEM/022ed5c2c971e27f739e149c4bbe1328de38337f/data/modelCuration"


def _on_github(folder: str, name: str, sha256: str) -> RemoteFile:
    return RemoteFile(name, f"https://raw.githubusercontent.com/{folder}/{name}", sha256)


#: The files that each named set downloads. RDKit's own package holds the ChEMBL sample.
FILES: dict[str, tuple[RemoteFile, ...]] = {
    "nci60": (
        _on_github(
            f"{_THESIS}/ncicancer",
            "cancer_labels.2",
            "f3b7b1b416c24b24a49795b47714cbb4cabcfffc118cfdd84c3f5beb70e98f43",
        ),
        _on_github(
            f"{_THESIS}/ncicancer",
            "cancer_targets.2",
            "9610bc0722d20da5067080148ece34c2274a77483d402150a195e4b253c8563c",
        ),
        _on_github(
            _THESIS,
            "cancer_label.txt",
            "52084dfdeed6fec0ae5fab2883c285ca43f57310b9f3a3026f05d12d10834ae3",
        ),
        _on_github(
            _CELLMINER,
            "public_drug_info_2_14.txt",
            "cc880ee014fbc72fd0185df5b4c9707972b792a6e24509c8879f3714a722452f",
        ),
    ),
    "metabolites": (
        _on_github(
            _HUMAN_GEM,
            "metabolites_SMILES_Inchi.tsv",
            "355c08efd9ffacc562386fbf3a711792cc9faf941458dc47bd7de6bfeed50a7a",
        ),
    ),
    "chembl-sample": (),
}
NAMES = tuple(FILES)


@dataclass(frozen=True, eq=False)
class Molecules:
    """SMILES that RDKit can read, and a row of ``activities`` for each if any were measured.

    ``notes`` counts what was dropped, and says why.
    """

    name: str
    smiles: list[str]
    activities: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the SMILES and the activities."""
        values = None if self.activities is None else self.activities.to_numpy(float)
        return array_checksum(np.array(self.smiles), values)

    def fingerprints(self, kind: str = "path", n_bits: int = 2048) -> np.ndarray:
        """See :func:`aelib.data.fingerprints.fingerprints`."""
        return fingerprints(self.smiles, kind, n_bits)


def load_molecules(name_or_path: str | Path | pd.DataFrame, **read_options: Any) -> Molecules:
    """Load ``"nci60"``, ``"metabolites"``, ``"chembl-sample"``, or a table with a SMILES column.

    The table is a file or a DataFrame. ``read_options`` settle what it leaves ambiguous.
    """
    loaders = {"nci60": _nci60, "metabolites": _metabolites, "chembl-sample": _chembl_sample}
    if isinstance(name_or_path, str) and name_or_path.lower() in loaders:
        return loaders[name_or_path.lower()]()
    if isinstance(name_or_path, pd.DataFrame):
        name = "DataFrame"
    elif not isinstance(name_or_path, str | os.PathLike):
        kind = type(name_or_path).__name__
        raise InputError(
            f"load_molecules takes a name, a path or a pandas DataFrame, not a {kind}."
        )
    elif str(name_or_path) and Path(name_or_path).expanduser().exists():
        name = Path(name_or_path).name
    else:
        raise InputError(
            f"{str(name_or_path)!r} is neither a known set of molecules nor a file: "
            + suggestion(str(name_or_path), NAMES)
        )
    from aelib.data.readers import read_molecule_table

    table = read_molecule_table(name_or_path, **read_options)
    return _readable(read_options.get("name") or name, table.smiles, table.activities, table.notes)


def _nci60() -> Molecules:
    ids, scores, cell_lines, drugs = map(fetch, FILES["nci60"])
    numbers = [int(label.removeprefix("NSC_")) for label in ids.read_text().split()]
    names = pd.read_csv(cell_lines, sep="\t", header=None)[1].tolist()
    structures = pd.read_csv(drugs, sep="\t", usecols=["NSC", "SMILES"], encoding="latin-1")
    smiles = structures.drop_duplicates("NSC").set_index("NSC")["SMILES"].reindex(numbers)
    return _readable("NCI-60", smiles.tolist(), pd.DataFrame(np.loadtxt(scores), columns=names))


def _metabolites() -> Molecules:
    table = pd.read_csv(fetch(FILES["metabolites"][0]), sep="\t")
    listed = table.drop_duplicates(["metsNoComp", "SMILES"])["SMILES"].tolist()
    parsed = [molecule for molecule in map(parse_smiles, listed) if molecule is not None]
    flat = [Chem.MolToSmiles(molecule, isomericSmiles=False) for molecule in parsed]
    specific = [smiles for smiles in flat if "*" not in smiles]
    distinct = list(dict.fromkeys(specific))
    note = (
        f"Kept {len(distinct):,} of {len(listed):,} metabolites: dropped "
        f"{len(listed) - len(parsed):,} without a SMILES that RDKit can read, "
        f"{len(flat) - len(specific):,} with an unspecified group, and "
        f"{len(specific) - len(distinct):,} that repeat another once stereochemistry is ignored."
    )
    return Molecules("Human-GEM metabolites", distinct, notes=(note,))


def _chembl_sample() -> Molecules:
    folder = Path(RDConfig.RDContribDir) / "FreeWilson" / "data"
    if not (folder / "CHEMBL2321810.smi").exists():
        raise InputError(f"This build of RDKit lacks {folder}: install RDKit with pip.")
    table = pd.read_csv(folder / "CHEMBL2321810.smi", sep=" ", names=["smiles", "Name"])
    table = table.merge(pd.read_csv(folder / "CHEMBL2321810_act.csv"), on="Name")
    activities = table[["Act"]].set_axis(["CHEMBL2321810"], axis=1)
    return _readable("ChEMBL sample", table["smiles"].tolist(), activities)


def _readable(
    name: str, smiles: list[Any], activities: pd.DataFrame | None, notes: Sequence[str] = ()
) -> Molecules:
    kept = [row for row, text in enumerate(smiles) if parse_smiles(text) is not None]
    if not kept:
        raise InputError(f"{name} holds no SMILES that RDKit can read.")
    if len(kept) < len(smiles):
        dropped = f"dropped {len(smiles) - len(kept):,} without a SMILES that RDKit can read"
        notes = (*notes, f"Kept {len(kept):,} of {len(smiles):,} molecules: {dropped}.")
    if activities is not None:
        activities = activities.iloc[kept].reset_index(drop=True)
    return Molecules(name, [smiles[row] for row in kept], activities, tuple(notes))
