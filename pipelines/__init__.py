"""Files, commands and reports. The command line is this package's public surface."""

__all__: list[str] = []
