import doctest
import importlib
import inspect
import pkgutil

import pytest

from thermowatch import physics

NAMES = [m.name for m in pkgutil.iter_modules(physics.__path__) if not m.name.startswith("_") and m.name != "compiled"]


@pytest.mark.parametrize("name", NAMES)
def test_every_public_function_has_an_example_and_it_runs(name):
    module = importlib.import_module(f"thermowatch.physics.{name}")
    runner, public = doctest.DocTestRunner(), 0
    for title, member in vars(module).items():
        is_own = (
            callable(member) and not inspect.isclass(member) and getattr(member, "__module__", "") == module.__name__
        )
        if is_own and not title.startswith("_"):
            example = doctest.DocTestParser().get_doctest(member.__doc__ or "", dict(vars(module)), title, None, 0)
            assert example.examples, f"{title} has no example"
            assert not runner.run(example).failed
            public += 1
    assert public
