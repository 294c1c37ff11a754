"""The one part of the build that setup.cfg can't express: where each package's files are."""

from setuptools import find_packages, setup

FOLDERS = ("features", "models", "pipelines")

setup(
    packages=[
        "askonce",
        *(f"askonce.{top}" for top in FOLDERS),
        *(f"askonce.{top}.{name}" for top in FOLDERS for name in find_packages(top)),
        *FOLDERS,
    ],
    package_dir={
        "askonce": "askonce",
        **{f"askonce.{top}": top for top in FOLDERS},
        **dict.fromkeys(FOLDERS, "old_names"),
    },
)
