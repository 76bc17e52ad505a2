"""AnnData, in memory or as an h5ad file: samples or cells by regions or genes."""

import os
from contextlib import ExitStack
from typing import Any

import numpy as np
from scipy import sparse

from motifdask.errors import InputError, listing
from motifdask.formats.cells import PLACE, Table
from motifdask.formats.signals import Signals, in_range, listed_samples, refuse_repeated
from motifdask.formats.text import local_file, name_of
from motifdask.notes import note

_HDF5 = b"\x89HDF\r\n\x1a\n"


def is_annotated(source: Any) -> bool:
    if (path := local_file(source)) is None:
        return hasattr(source, "obs_names") or str(name_of(source)).endswith(".h5ad")
    with path.open("rb") as stream:
        return stream.read(len(_HDF5)) == _HDF5


class Annotated:
    """``features`` is the table of regions or genes, and ``samples`` that of the samples.

    A file stays open in ``files``, and its matrix on disk if it is stored sample by sample.
    """

    def __init__(self, source: Any, layer: str | None, files: ExitStack) -> None:
        self.name = name_of(source)
        if isinstance(source, str | os.PathLike):
            samples, features, matrices = _open(source, files)
        else:
            samples, features, matrices = source.obs, source.var, {None: source.X, **source.layers}
        if matrices.get(layer) is None:
            raise InputError(
                f"{self.name} has no {f'layer {layer!r}' if layer else 'matrix X'}. Its layers, "
                f"which --layer names, are: {listing(filter(None, matrices), 20) or 'none'}."
            )
        matrix = matrices[layer]
        turned = _are_places(samples.index) and not _are_places(features.index)
        if hasattr(matrix, "group"):
            matrix = _Compressed.of(matrix.group, turned)
        else:
            matrix = matrix[:].T if turned else matrix
            matrix = matrix.tocsr() if sparse.issparse(matrix) else matrix
        self._matrix = matrix
        self.samples, features = (features, samples) if turned else (samples, features)
        self.features = Table.from_frame(features, self.name)

    def groups(self, column: Any) -> dict[str, str] | None:
        """Each sample's group, if ``column`` names a column of the samples' own table."""
        if not isinstance(column, str) or column not in self.samples.columns:
            return None
        return {str(name): str(group) for name, group in self.samples[column].dropna().items()}

    def signals(self, told: list[str], samples: dict[str, str] | None) -> Signals:
        """The samples that are ``told``, or else those of ``samples``, or else all."""
        names = list(map(str, self.samples.index))
        refuse_repeated(names, self.name)
        if absent := sorted({*told} - {*names}):
            raise InputError(f"--signal: {self.name} has no {absent[0]!r}, but {listing(names)}.")
        wanted = {*told} or ({*names} if samples is None else samples)
        chosen = np.array(listed_samples(names, wanted, self.name))
        if not told and len(chosen) < len(names):
            note(f"{self.name}: left out {len(names) - len(chosen):,} sample(s) without a group.")

        def read(start: int, stop: int) -> Any:
            own = chosen[start:stop]
            runs = np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)
            parts = [self._matrix[int(run[0]) : int(run[-1]) + 1] for run in runs]
            parts = [part.compute() if hasattr(part, "compute") else part for part in parts]
            is_sparse = sparse.issparse(parts[0])
            block = parts[0] if len(parts) == 1 else (sparse if is_sparse else np).vstack(parts)
            block = block.tocsr() if is_sparse else np.asarray(block)
            in_range(block.data if is_sparse else block, self.name)
            return block.astype(np.float32, copy=False).T

        names = [names[place] for place in chosen]
        return Signals(self.name, names, len(self.features), read, not told or bool(samples))


class _Compressed:
    """A sparse matrix in a file, row by row. AnnData's own slicing fails under SciPy 1.17."""

    def __init__(self, group: Any, width: int) -> None:
        self._values, self._columns = group["data"], group["indices"]
        self._starts, self._width = group["indptr"][:], width

    @classmethod
    def of(cls, group: Any, turned: bool) -> Any:
        """The matrix of samples by features, which is read whole if it is stored the other way."""
        by_row = group.attrs["encoding-type"] == "csr_matrix"
        rows = cls(group, int(group.attrs["shape"][int(by_row)]))
        return rows if by_row != turned else rows[0 : len(rows._starts) - 1].T.tocsr()

    def __getitem__(self, rows: slice) -> sparse.csr_array:
        starts = self._starts[rows.start : rows.stop + 1]
        own = slice(starts[0], starts[-1])
        parts = self._values[own], self._columns[own], starts - starts[0]
        return sparse.csr_array(parts, (len(starts) - 1, self._width))


def _are_places(names: Any) -> bool:
    return bool(names[:100].astype(str).str.fullmatch(PLACE).all())


def _open(source: Any, files: ExitStack) -> tuple[Any, Any, dict[str | None, Any]]:
    try:
        import h5py
        from anndata.io import read_elem, sparse_dataset
    except ImportError:
        raise InputError(
            f"{source} is AnnData: pip install 'motifdask[anndata]' to read it."
        ) from None
    if (path := local_file(source)) is None:
        raise InputError(
            f"{source}: no such file on this machine. Check the path, or copy it here."
        )
    try:
        file = files.enter_context(h5py.File(path, "r"))
        stored = {None: file.get("X"), **file.get("layers", {})}
        matrices = {
            name: sparse_dataset(one) if isinstance(one, h5py.Group) else one
            for name, one in stored.items()
        }
        return read_elem(file["obs"]), read_elem(file["var"]), matrices
    except Exception as error:  # Neither library's errors have a common class.
        raise InputError(
            f"{source} cannot be read as AnnData ({error}). Save it again with write_h5ad."
        ) from None
