"""Files, commands and reports. Its public surface is the command line and `pipelines.search`."""

__all__: list[str] = []
