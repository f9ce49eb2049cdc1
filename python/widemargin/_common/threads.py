"""Lets threadpoolctl see and limit the core's threads."""

import threadpoolctl

from .. import _widemargin


class Controller(threadpoolctl.LibController):
    """Limits what ``n_jobs=None`` means. An explicit `n_jobs` is left alone."""

    user_api = "widemargin"
    internal_api = "widemargin"
    filename_prefixes = ("_widemargin",)

    def get_num_threads(self) -> int:
        return _widemargin.default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        # Restoring the natural number must remove the override, so that a later change of affinity still counts.
        _widemargin.set_thread_limit(None)
        if num_threads != _widemargin.default_threads():
            _widemargin.set_thread_limit(max(num_threads, 1))

    def get_version(self) -> str:
        return _widemargin.VERSION


def register() -> None:
    threadpoolctl.register(Controller)
