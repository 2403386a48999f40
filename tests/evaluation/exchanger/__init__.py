"""The coils' figures in docs/validation.md."""

from tests.evaluation.exchanger import clustering, measured, simulated


def report():
    return [*clustering.report(), *simulated.report(), *measured.report()]
