"""The tables and figures that need no run. They are half of a small report's time, so they are kept."""

import hashlib
import io
import zipfile
from importlib import import_module, metadata
from pathlib import Path

import matplotlib as mpl

from ..envs.cache import cache_folder, writing_to_cache
from .report_folder import ITEMS_FROM_MODELS, item_files

_SOURCES = [Path(__file__).parents[1] / folder for folder in ("paper_figures", "envs", "analysis")]
_LIBRARIES = ("matplotlib", "numba", "numpy", "pandas", "scipy")


def _digest() -> str:
    """Of all the code, data and settings that the items are made from."""
    files = [file for folder in _SOURCES for file in sorted(folder.rglob("*.*")) if file.suffix != ".pyc"]
    digest = hashlib.sha256(repr(list(map(metadata.version, _LIBRARIES))).encode())
    for file in filter(Path.is_file, [*files, Path(mpl.matplotlib_fname())]):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:32]


def _read(kept: Path, names: list[str]) -> dict[str, bytes]:
    """Nothing if the archive is missing. It has checksums, so one that is damaged or half written is too."""
    try:
        with zipfile.ZipFile(kept) as archive:
            return {name: archive.read(name) for name in names}
    except OSError, EOFError, KeyError, zipfile.BadZipFile:
        return {}


def write_model_items(out: Path) -> None:
    names = [name for item in ITEMS_FROM_MODELS for name in item_files(item)]
    kept = cache_folder() / "figures" / f"{_digest()}.zip"
    if contents := _read(kept, names):
        for name, content in contents.items():
            (out / name).write_bytes(content)
        return
    for item in ITEMS_FROM_MODELS:
        import_module(f"{__package__}.{item}").write(out)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, (out / name).read_bytes())
    with writing_to_cache():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(packed.getvalue())
