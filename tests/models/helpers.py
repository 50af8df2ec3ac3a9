from spkrec import recipes

BACKGROUND = [f"p{i:03d}" for i in range(100, 160)]


def small_recognizer(*arguments, **settings):
    """The recipe with a quarter of its Gaussians, for tests that are not about its accuracy."""
    sizes = {f"estimator__{system}__embed__n_components": 16 for system in ("detail", "motion")}
    return recipes.recognizer(*arguments, **settings).set_params(**sizes)
