"""Finds the word vectors that a config names."""

from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import file_on_disk
from biomtdnn.files.downloads import download
from biomtdnn.files.locations import data_folder

GLOVE = "glove"
_GLOVE_NAME = "glove.840B.300d"
_GLOVE_ADDRESS = f"https://huggingface.co/stanfordnlp/glove/resolve/main/{_GLOVE_NAME}.zip"


def locate_vectors(source: str, data: str | None) -> Path:
    """Return the named file or, for `glove`, the papers' GloVe from the data folder or a download."""
    if source != GLOVE:
        path = Path(source).expanduser()
        if not file_on_disk(path).is_file():
            raise BiomtdnnError(f"word_vectors: there is no file {source}.")
        return path
    folder = data_folder(data)
    for suffix in (".txt", ".zip"):
        if folder and (path := folder / GLOVE / (_GLOVE_NAME + suffix)).is_file():
            return path
    try:
        return download(_GLOVE_ADDRESS, None)
    except BiomtdnnError as error:
        raise BiomtdnnError(
            f"{error} Put {_GLOVE_NAME}.zip in {GLOVE}/ in the data folder, or name other vectors: "
            "word_vectors=FILE, or encoder=NAME for an encoder's word-piece vectors."
        ) from None
