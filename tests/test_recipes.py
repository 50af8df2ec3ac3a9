import copy
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from spkrec import enroll, identify, load_audio, recipes, remove_speaker, save, verify
from spkrec.channel import AMRWBCodec, Augmented
from spkrec.metrics import cir_scorer, neg_eer_scorer
from tests.models.helpers import small_recognizer


def test_recognizer_needs_somebody_to_compare_with(voices):
    with pytest.raises(ValueError, match=r"other voices.*background="):
        recipes.recognizer().fit(voices.data[:3], voices.target[:3])


def test_recognizer_on_bare_telephone_rate_arrays(crowd):
    model = recipes.recognizer(crowd.background, sample_rate=8000)
    model.fit([audio.samples for audio in crowd.X], crowd.y)
    assert verify(model, [audio.samples for audio in crowd.X_test], crowd.y_test).mean() > 0.7
    assert np.mean(identify(model, crowd.strangers, unknown="") != "") < 0.05


def test_mfcc_gmm_on_sentences(speech):
    assert (
        recipes.mfcc_gmm().fit(*speech("sentences/enrol")).score(*speech("sentences/test")) >= 0.975
    )


def test_lpcc_svm_on_chapters(speech):
    model = recipes.lpcc_svm(speech("background")[1], sample_rate=8000)
    model.fit(*speech("chapters/enrol", "background"))
    assert 1 - model.score(*speech("chapters/test")) <= 0.12  # the seed moves it by 0.005


def test_clean_enrolment_survives_the_lowest_bit_rate(speech):
    narrow = recipes.mfcc_gmm().set_params(mfcc__fmin=100, mfcc__fmax=6400)
    model = Augmented(narrow, [AMRWBCodec(rate, n_jobs=2) for rate in (6.60, 12.65)])
    (X, y), (X_test, y_test) = speech("sentences/enrol"), speech("sentences/test")
    coded = AMRWBCodec(6.60).transform(X_test[:40])
    assert model.fit(X[:80], y[:80]).score(coded, y_test[:40]) >= 0.97


class TestRecognizerOnRealSpeech:
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, speech):
        return recipes.recognizer(speech("background")[1], n_jobs=2).fit(
            *speech("chapters/enrol", "background")
        )

    def test_accuracy(self, model, speech):
        assert -neg_eer_scorer(model, *speech("chapters/test")) < 0.0467
        assert cir_scorer(model, *speech("chapters/test")) >= 0.93  # 0.935 to 0.95, by the seed

    def test_decisions(self, model, speech):
        strangers = speech("chapters/strangers")[0]
        assert np.mean(model.score_samples(strangers) >= model.estimator_.threshold_) <= 0.02
        assert np.mean(identify(model, strangers, unknown="") != "") <= 0.03
        assert verify(model, *speech("chapters/test")).mean() >= 0.85

    def test_one_speaker_whose_room_the_background_lacks(self, model, speech):
        (X, y), (X_test, y_test) = speech("sentences/enrol"), speech("sentences/test")
        speakers, alone = np.unique(y)[::9], copy.deepcopy(model)
        for speaker in alone.classes_[1:]:
            remove_speaker(alone, speaker)
        # A speaker's scores do not depend on the gallery, so one pass gives everyone's.
        everyone = enroll(copy.deepcopy(alone), X[np.isin(y, speakers)], y[np.isin(y, speakers)])
        scores = everyone.score_samples(X_test)[:, everyone.classes_.searchsorted(speakers)]
        thresholds = []
        for speaker in speakers:
            previous = alone.classes_[0]
            remove_speaker(enroll(alone, X[y == speaker], speaker), previous)
            thresholds.append(alone.threshold_)
        accepted, is_own = scores >= thresholds, y_test[:, None] == speakers
        assert accepted[~is_own].mean() <= 0.02
        assert accepted[is_own].mean() >= 0.9


def test_a_gallery_from_phone_browser_and_studio_files(speech, encode_media):
    X, y = speech("sentences/enrol")
    people = [[load_audio(path) for path in X[y == speaker]] for speaker in np.unique(y)[:5]]

    def stereo(path, audio):
        soundfile.write(
            path, np.outer(load_audio(audio, sample_rate=44100).samples, [1, 0.8]), 44100
        )
        return path

    files = [encode_media(f"ann{i}.m4a", audio, "aac", 44100) for i, audio in enumerate(people[0])]
    files += [
        encode_media(f"bob{i}.webm", audio, "libopus", 48000) for i, audio in enumerate(people[1])
    ]
    files += [stereo(f"cy{i}.wav", audio) for i, audio in enumerate(people[2])]
    others, labels = (part[:200] for part in speech("background"))
    enrolment = [name for name in files if "7" not in name]
    model = small_recognizer(labels).fit(
        [*enrolment, *others], [*np.repeat(["ann", "bob", "cy"], 7), *labels]
    )
    save(remove_speaker(enroll(model, people[3][:7], "dee"), "bob"), "gallery")

    tests = [
        "ann7.m4a",
        "cy7.wav",
        stereo("dee.wav", people[3][7]),
        "bob7.webm",
        stereo("new.wav", people[4][7]),
    ]
    program = f"from spkrec import *; print(*identify(load('gallery'), {tests}))"
    assert (
        subprocess.check_output([sys.executable, "-c", program]).split()
        == b"ann cy dee None None".split()
    )
