"""Files, commands and reports. Its public surface is the command line and `search`."""

from askonce.redirects import redirect

__all__: list[str] = []

if __name__ == "pipelines":  # In a checkout, Python finds this folder under its old name too.
    redirect(__name__)
