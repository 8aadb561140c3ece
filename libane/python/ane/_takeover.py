# SPDX-License-Identifier: MIT
"""Gives our provider to the sessions of ONNX Runtime that ask for the CPU, as ANE_ORT=1 wants."""

import functools
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._errors import InputError
from ._reserve import Reserve, cause_of, warn
from .onnxruntime import PROVIDER, register, session_options

_CPU = "CPUExecutionProvider"
# get_available_providers() lists the other two, and programs pass that list on.
_NO_ACCELERATOR = {_CPU, "AzureExecutionProvider", PROVIDER}


def _is_excluded(model: object) -> bool:
    parts = filter(None, os.environ.get("ANE_ORT_EXCLUDE", "").split(","))
    return isinstance(model, str | os.PathLike) and any(p in os.fspath(model) for p in parts)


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


def _asks_for_the_cpu(ort: Any, options: Any, providers: Any) -> bool:
    if not providers:
        return options is None or not options.has_providers() or _was_given_ours(options)
    if not isinstance(providers, list | tuple):
        return False
    names = [each[0] if isinstance(each, tuple) and each else each for each in providers]
    has_ours = names[0] == PROVIDER and PROVIDER in ort.get_available_providers()
    return not has_ours and all(name in _NO_ACCELERATOR for name in map(str, names))


def _with_ours(ort: Any, options: Any) -> tuple[Any, Any]:
    """The session's options and providers."""
    register()
    if PROVIDER in ort.get_available_providers():
        return options, [(PROVIDER, _settings())]
    # Older versions take a plugin only through the options, and those cannot be copied.
    # A session on the CPU with the same options then has to override them.
    warnings.filterwarnings("ignore", "Specified 'providers'")
    if options is None or not _was_given_ours(options):
        options = session_options(options, **_settings())
    return options, None


@contextmanager
def _standard_operators(ort: Any, options: Any) -> Iterator[None]:
    """Immich runs what it has saved. Higher levels would write operators that only the CPU has."""
    asked, basic = options.graph_optimization_level, ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.graph_optimization_level = min(asked, basic, key=int)
    try:
        yield
    finally:
        options.graph_optimization_level = asked


def take_over(ort: Any) -> None:
    """Change the class itself, which the program may have derived from or imported by any name."""
    session_class = ort.InferenceSession
    plain_init, plain_run = session_class.__init__, session_class.run
    plain_set = session_class.set_providers

    @functools.wraps(plain_init)
    def init(
        self: Any,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
        **more: Any,
    ) -> None:
        def on_the_cpu(session: Any, model: object) -> Any:
            plain_init(session, model, sess_options, [_CPU], None, **more)
            return session

        if not _asks_for_the_cpu(ort, sess_options, providers):
            plain_init(self, path_or_bytes, sess_options, providers, provider_options, **more)
            return
        if _is_excluded(path_or_bytes):
            on_the_cpu(self, path_or_bytes)
            warn(path_or_bytes, "stays on the CPU: ANE_ORT_EXCLUDE names it")
            return
        if sess_options is not None and sess_options.optimized_model_filepath:
            with _standard_operators(ort, sess_options):
                on_the_cpu(self, path_or_bytes)
            warn(path_or_bytes, "stays on the CPU in this session, which saves it for later ones")
            return
        try:
            chosen = _with_ours(ort, sess_options)
            plain_init(self, path_or_bytes, *chosen, **(more | {"enable_fallback": False}))
        except Exception as error:
            cause = cause_of(error)
        else:
            self._ane_reserve = Reserve(
                path_or_bytes, lambda model: on_the_cpu(object.__new__(session_class), model)
            )
            return
        # If the model is at fault, this raises what the program expects.
        on_the_cpu(self, path_or_bytes)
        warn(path_or_bytes, f"stays on the CPU: {cause}")

    @functools.wraps(plain_run)
    def run(self: Any, output_names: Any, input_feed: Any, run_options: Any = None) -> Any:
        def call(session: Any) -> Any:
            return plain_run(session, output_names, input_feed, run_options)

        reserve = getattr(self, "_ane_reserve", None)
        return reserve.run(input_feed, self, call) if reserve else call(self)

    @functools.wraps(plain_set)
    def set_providers(self: Any, providers: Any = None, provider_options: Any = None) -> None:
        # Older versions list ours in get_providers(), and yet refuse its name.
        if providers == [PROVIDER, _CPU] and PROVIDER not in ort.get_available_providers():
            providers, provider_options = None, None
        plain_set(self, providers, provider_options)

    session_class.__init__, session_class.run = init, run
    session_class.set_providers = set_providers
