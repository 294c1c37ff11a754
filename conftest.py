"""Fixtures that the docs' examples share with the tests."""

import pytest

from askonce.features.encoders.loading import open_encoder


@pytest.fixture(scope="session", autouse=True)
def _cache_of_our_own(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASKONCE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_encoder():
    """The encoder of the shipped models. It is downloaded once, and its tests fail without it."""
    return open_encoder()


@pytest.fixture(autouse=True)
def _encoder_for_the_examples(request):
    if request.path.name == "python.md":
        request.getfixturevalue("real_encoder")
