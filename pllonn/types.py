"""Type aliases that several layers share."""

import os

FilePath = str | os.PathLike[str]
