import os
from pathlib import Path

import pytest
import soundfile

from spkrec import recipes
from spkrec.datasets import load_folder
from tests.datasets.helpers import write


def test_folder_layouts():
    recordings = [
        "19/198/19-198-0000.flac",
        "Zoe\u0308/b.M4A",
        "Zoe\u0308/take.2",
        "id10001/1zcIwhmdeo4/00001.wav",
    ]
    clutter = [
        "19/198/19-198.trans.txt",
        ".DS_Store",
        "19/._a.wav",
        "19/Thumbs.db",
        "__MACOSX/a.wav",
        "README",
        ".git/a",
    ]
    write({f"root/{name}": "" for name in clutter + recordings[::-1]})
    voices = load_folder("root")
    assert [Path(item) for item in voices.data] == [
        Path("root", name).absolute() for name in recordings
    ]
    assert voices.target.tolist() == ["19", "Zoë", "Zoë", "id10001"]
    assert voices.session.tolist() == ["198", "", "", "1zcIwhmdeo4"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ann/a.wav", "bob/notes.txt"], "bob is empty"),
        (["ann/a.wav", "b.wav"], "b.wav is in no speaker's folder"),
        (["dev-clean/19/198/19-198-0000.flac"], "Load that folder"),
        (["notes.txt"], "no speaker folders"),
    ],
)
def test_bad_folders(names, message):
    write({f"root/{name}": "" for name in names})
    with pytest.raises(ValueError, match=message):
        load_folder("root")


def test_a_cached_pipeline_notices_a_changed_file(voice_folder, voices):
    def first_mean():
        model = recipes.mfcc_gmm().set_params(memory="cache", gmm__n_components=1)
        return model.fit(*load_folder(voice_folder, return_X_y=True))[-1].means_[0]

    before = first_mean()
    soundfile.write(voice_folder / "s00/00.wav", *voices.data[-1])
    os.utime(voice_folder / "s00/00.wav", ns=(1, 1))
    assert abs(first_mean() - before).max() > 0.1
