"""Identify and verify speakers: python examples/quickstart.py [folder with a folder per speaker]"""

import argparse

from corpora import corpus_or_synthetic, enrol_and_test

from spkrec import recipes, verify
from spkrec.metrics import cir_scorer, neg_eer_scorer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?")
voices = corpus_or_synthetic(parser.parse_args().folder, n_speakers=12)
(X, y), (X_test, y_test) = enrol_and_test(voices)
print(f"{len(set(y))} speakers, {len(X)} recordings to enrol and {len(X_test)} to test")

identifier = recipes.mfcc_gmm().fit(X, y)
print(f"Identification (MFCC, GMM): CIR {cir_scorer(identifier, X_test, y_test):.1%}")

verifier = recipes.lpcc_svm().fit(X, y)
print(f"Verification (LPCC, SVM):   EER {abs(neg_eer_scorer(verifier, X_test, y_test)):.1%}")

if verifier[-1].threshold_ is None:
    print("These voices are too few to learn an accept threshold from; add a background.")
else:
    someone_else = [y[0] if speaker != y[0] else y[-1] for speaker in y_test]
    print(f"True claims accepted:  {verify(verifier, X_test, y_test).mean():.0%}")
    print(f"False claims accepted: {verify(verifier, X_test, someone_else).mean():.0%}")
