# SPDX-License-Identifier: MIT
"""Models that are long by the cost model and quick on the mock, and the times of their jobs."""

from itertools import pairwise

CHANNELS = 512


def slow_layer(g, x):
    """On [N, CHANNELS, 1, 1] it keeps one lane of one core busy, for 20 µs for each of the N."""
    return g.Conv(x, 7 * g.weights(1, CHANNELS, 7, 7), pads=[3, 3, 3, 3])


def job_milliseconds(dump):
    """The modelled time of each job, from ane-dump's JSON of a program with one engine segment."""
    (segment,) = (each for each in dump["entries"][0]["segments"] if each["kind"] == "engine")
    times = [task["cost"]["modelled_ms"] for task in segment["tasks"]]
    return [sum(times[a:b]) for a, b in pairwise([0, *segment["breaks"], len(times)])]
