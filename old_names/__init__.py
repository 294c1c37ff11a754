"""Installed as `features`, as `models` and as `pipelines`: askonce's names in version 0.1."""

from askonce.redirects import redirect

redirect(__name__)
