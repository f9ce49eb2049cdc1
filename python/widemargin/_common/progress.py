"""The progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from .types import Progress


@contextmanager
def progress_bar(name: str, verbose: bool | int) -> Iterator[Progress]:
    """Give a function that shows the fraction done, if `verbose`."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=1.0, desc=name, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda fraction: bar.update(fraction - bar.n)
        bar.update(1.0 - bar.n)
