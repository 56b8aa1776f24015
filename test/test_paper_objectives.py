import math

import pytest

from support.needs import require_module

pytestmark = pytest.mark.full_install


@pytest.fixture
def losses():
    module = require_module("benchmarks.objectives")
    module.torch.manual_seed(0)
    return module


def batch(losses, mean=0.0, error=0.0):
    """A decoder that ignores the latent and is off by `error` in each of 12 values."""
    zeros = losses.torch.zeros
    pictures = losses.torch.rand(512, 3, 2, 2)
    return losses.Batch(
        pictures, zeros(512, 8) + mean, zeros(512, 8), lambda _: pictures + error, lambda x: 2 * x
    )


@pytest.mark.parametrize(
    "name", ["vanilla", "beta", "categorical", "dfc", "dip", "log_cosh", "miwae"]
)
def test_a_perfect_model_has_no_loss(losses, name):
    assert losses.OBJECTIVES[name](batch(losses)).item() == pytest.approx(0, abs=1e-4)


def test_each_objectives_own_term(losses):
    shifted, small, large = (
        batch(losses, mean=1.0),
        batch(losses, error=0.005),
        batch(losses, error=1.0),
    )
    assert (losses.vanilla(shifted).item(), losses.beta(shifted).item()) == (4, 16)
    assert losses.log_cosh(small).item() == pytest.approx(losses.vanilla(small).item(), rel=0.01)
    assert losses.log_cosh(large) < losses.vanilla(large) / 5
    assert losses.dfc(large) > losses.vanilla(large)
    assert losses.miwae(shifted, draws=1).item() == pytest.approx(4, abs=0.3)
    assert 0 < losses.miwae(shifted, draws=20) < 2
    assert losses.info(shifted) > 10 * losses.info(batch(losses))
    assert losses.categorical(
        batch(losses, mean=50 * losses.torch.eye(8)[0])
    ).item() == pytest.approx(math.log(8))
    together = batch(losses, mean=losses.torch.tensor([[1.0], [-1.0]]).repeat(256, 8))
    assert (losses.dip(together) - losses.vanilla(together)).item() == pytest.approx(8 + 0.5 * 56)
