# SPDX-License-Identifier: MIT
"""Gives our provider to the sessions of ONNX Runtime that ask for the CPU, as ANE_ORT=1 wants."""

import functools
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from ._errors import InputError, printable
from .onnxruntime import PROVIDER, register, session_options

_CPU = "CPUExecutionProvider"
# get_available_providers() lists the other two, and programs pass that list on.
_NO_ACCELERATOR = {_CPU, "AzureExecutionProvider", PROVIDER}
_REMEMBERED_SHAPES = 256


def _warn(model: object, text: str) -> None:
    """Not through `warnings`, which a program may have made fatal."""
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else "a model in memory"
    print(printable(f"ane: warning: {name} {' '.join(text.split())}"), file=sys.stderr)


def _settings() -> dict[str, str]:
    settings = {"announce": "1", "host_fallback": "0"}
    for item in filter(None, os.environ.get("ANE_ORT_OPTIONS", "").split(",")):
        name, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"ANE_ORT_OPTIONS has {item!r}; write NAME=VALUE,NAME=VALUE")
        settings[name.strip()] = value.strip()
    return settings


def _was_given_ours(options: Any) -> bool:
    try:
        return bool(options.get_session_config_entry(f"ep.{PROVIDER.lower()}.host_fallback"))
    except RuntimeError:
        return False


def _asks_for_the_cpu(options: Any, providers: Any) -> bool:
    if not providers:
        return options is None or not options.has_providers() or _was_given_ours(options)
    if not isinstance(providers, list | tuple):
        return False
    names = [each[0] if isinstance(each, tuple) and each else each for each in providers]
    return names[0] != PROVIDER and all(name in _NO_ACCELERATOR for name in map(str, names))


def _with_ours(ort: Any, options: Any) -> tuple[Any, Any]:
    """The session's options and providers."""
    register()
    if PROVIDER in ort.get_available_providers():
        return options, [(PROVIDER, _settings()), _CPU]
    # Older versions take a plugin only through the options, and those cannot be copied.
    if options is None or not _was_given_ours(options):
        options = session_options(options, **_settings())
    return options, None


class _Reserve:
    """The session that the program asked for. It is opened when a run first fails on ours."""

    def __init__(self, model: object, open_session: Callable[[], Any]) -> None:
        self._model, self._open = model, open_session
        self._session: Any = None
        self._opening = threading.Lock()
        self._refused: deque[object] = deque(maxlen=_REMEMBERED_SHAPES)

    def run(self, feed: Mapping[str, Any], ours: Any, call: Callable[[Any], Any]) -> Any:
        shapes = {name: getattr(value, "shape", None) for name, value in feed.items()}
        if shapes in self._refused.copy():
            return call(self._session)
        try:
            return call(ours)
        except Exception as error:
            if PROVIDER not in str(error):
                raise
            cause = str(error).rpartition("Status Message: ")[2]
        with self._opening:
            if self._session is None:
                _warn(self._model, f"runs on the CPU whenever the engine cannot, as now: {cause}")
                self._session = self._open()
        outputs = call(self._session)
        # Compiling would fail again, whereas a device may recover.
        if " cannot take " in cause:
            self._refused.append(shapes)
        return outputs


def take_over(ort: Any) -> None:
    """Change the class itself, which the program may have derived from or imported by any name."""
    session_class = ort.InferenceSession
    plain_init, plain_run = session_class.__init__, session_class.run

    @functools.wraps(plain_init)
    def init(
        self: Any,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
        **more: Any,
    ) -> None:
        def as_asked(session: Any) -> Any:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Specified 'providers'")
                named = providers or [_CPU]
                plain_init(session, path_or_bytes, sess_options, named, provider_options, **more)
            return session

        if not _asks_for_the_cpu(sess_options, providers):
            plain_init(self, path_or_bytes, sess_options, providers, provider_options, **more)
            return
        try:
            if sess_options is not None and sess_options.optimized_model_filepath:
                raise InputError("the session is to save its optimized model")
            chosen = _with_ours(ort, sess_options)
            plain_init(self, path_or_bytes, *chosen, **(more | {"enable_fallback": False}))
        except Exception as error:
            cause = str(error)
        else:
            self._ane_reserve = _Reserve(
                path_or_bytes, lambda: as_asked(object.__new__(session_class))
            )
            return
        # If the model is at fault, this raises what the program expects.
        as_asked(self)
        _warn(path_or_bytes, f"stays on the CPU: {cause}")

    @functools.wraps(plain_run)
    def run(self: Any, output_names: Any, input_feed: Any, run_options: Any = None) -> Any:
        def call(session: Any) -> Any:
            return plain_run(session, output_names, input_feed, run_options)

        reserve = getattr(self, "_ane_reserve", None)
        return reserve.run(input_feed, self, call) if reserve else call(self)

    session_class.__init__, session_class.run = init, run
