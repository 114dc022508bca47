"""The five design problems of Hiscock 2019, each with a rule for what counts as solving it.

As in the paper, decay rates stay at 1 for the switch, the French flag and the pulse detector.
"""

import numpy as np

from genecircuits.circuits.stimuli import Stimulus, constant, pulses
from genecircuits.circuits.task import Respond, Task

Sample = tuple[Stimulus, np.ndarray]


def switch() -> Task:
    """Output 1 at t = 3 if a constant input in [0, 2] is above 1, and otherwise 0."""

    def sample(rng: np.random.Generator, size: int) -> Sample:
        level = rng.uniform(0, 2, size)
        return constant(level), level > 1

    return Task("switch", sample, times=3.0, limits={"cost": 0.02})


def french_flag() -> Task:
    """Output 1 at t = 3 if a constant input in [0, 2] is between 0.5 and 1.5: a stripe."""

    def sample(rng: np.random.Generator, size: int) -> Sample:
        level = rng.uniform(0, 2, size)
        return constant(level), abs(level - 1) < 0.5

    return Task("french_flag", sample, times=3.0, limits={"cost": 0.04})


def pulse_detector() -> Task:
    """Output 1 at t = 10 if a pulse of height 2 from t = 1, up to 3 long, outlasted 1.5.

    The decision must be for good: an answer counts as right only if it is still right at t = 30.
    """

    def sample(rng: np.random.Generator, size: int) -> Sample:
        duration = rng.uniform(0, 3, size)
        return pulses(start=1.0, width=duration, height=2.0), duration > 1.5

    def measure(respond: Respond, rng: np.random.Generator, size: int) -> dict[str, float]:
        stimulus, long = sample(rng, size)
        outputs = respond(stimulus, [10.0, 30.0])
        right = np.where(long, outputs > 0.5, outputs <= 0.5).all(axis=0)
        return {"wrong": float(np.mean(~right))}

    return Task("pulse_detector", sample, times=10.0, limits={"wrong": 0.05}, measure=measure)


def oscillator() -> Task:
    """With no input, follow (1 + cos t) / 2 up to t = 20; the offset keeps concentrations positive.

    The oscillation must be sustained: period and amplitude are judged from t = 170 to 200.
    """
    times = np.linspace(0, 20, 101)

    def sample(rng: np.random.Generator, size: int) -> Sample:
        return constant(0.0), (1 + np.cos(times)[:, None]) / 2

    def measure(respond: Respond, rng: np.random.Generator, size: int) -> dict[str, float]:
        late = np.linspace(170, 200, 601)
        period, amplitude = rhythm(late, respond(constant(0.0), late)[:, 0])
        return {
            "period error": abs(period / (2 * np.pi) - 1),
            "amplitude error": abs(amplitude / 0.5 - 1),
        }

    limits = {"period error": 0.05, "amplitude error": 0.15}
    learn = ("scale", "rates", "initial")
    return Task("oscillator", sample, times=times, limits=limits, measure=measure, learn=learn)


def rhythm(times: np.ndarray, trace: np.ndarray) -> tuple[float, float]:
    """A trace's period (infinite if it has none) and amplitude, half of peak to trough."""
    amplitude = float(np.ptp(trace) / 2)
    centred = trace - trace.min() - amplitude
    before = np.flatnonzero((centred[:-1] < 0) & (centred[1:] >= 0))
    if len(before) < 2 or amplitude < 1e-4:
        return np.inf, amplitude
    fraction = centred[before] / (centred[before] - centred[before + 1])
    crossings = times[before] + fraction * np.diff(times)[before]
    return float(np.diff(crossings).mean()), amplitude


def counter() -> Task:
    """Output, at t = 60, the number of pulses seen (0 to 5), whatever their heights and widths.

    Heights are in [1, 2] and widths in [1.5, 4.5]. Pulses fall at random times, at least 6 apart
    from end to start, and end by t = 55.
    """

    def sample(rng: np.random.Generator, size: int) -> Sample:
        count = rng.integers(0, 6, size)
        present = np.arange(5) < count[:, None]
        width = rng.uniform(1.5, 4.5, (size, 5)) * present
        room = (width + 6) * present
        spare = 55 + 6 - room.sum(axis=1, keepdims=True)
        delay = np.sort(np.where(present, rng.random((size, 5)), 1), axis=1) * spare
        start = np.cumsum(room, axis=1) - room + delay
        return pulses(start, width, rng.uniform(1, 2, (size, 5)) * present), count

    def measure(respond: Respond, rng: np.random.Generator, size: int) -> dict[str, float]:
        stimulus, count = sample(rng, size)
        return {"wrong": np.mean(np.rint(respond(stimulus, 60.0)[0]) != count)}

    learn = ("scale", "rates")
    return Task(
        "counter",
        sample,
        times=60.0,
        limits={"wrong": 0.01},
        measure=measure,
        learn=learn,
        dt=0.025,
    )
