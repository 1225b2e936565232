import pytest
import yaml

from biomtdnn.data.tasks import load_task


@pytest.fixture
def own_task(tmp_path):
    """Write a user's task file, and its train.csv if given."""

    def write(table=None, **settings):
        if table is not None:
            (tmp_path / "train.csv").write_text(table, encoding="utf-8")
        usual = {"type": "pair", "labels": ["absent", "present"], "splits": {"train": "train.csv"}}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(usual | settings), encoding="utf-8")
        return load_task(tmp_path / "mine.yaml")

    return write
