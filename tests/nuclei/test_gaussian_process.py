import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from nucbook.nuclei import gaussian_process, kernels


def plain(points, smoothness=1.5):
    count = len(points)
    return gaussian_process.Inputs(
        points.sum(axis=1),
        1.0 * points[None],
        np.ones((1, count)),
        np.empty((count, 0)),
        smoothness,
    )


@pytest.fixture
def points():
    grid = np.indices((25, 30)).reshape(2, -1).T + 25
    return np.random.default_rng(0).permutation(grid)


@pytest.mark.parametrize("smoothness", gaussian_process.SMOOTHNESSES)
def test_the_posterior_is_that_of_scikit_learn(points, smoothness):
    known, new = points[:300], points[300:330]
    values, noise = np.sin(known.sum(axis=1) / 5), np.linspace(0.01, 0.3, 300)
    kernel = ConstantKernel(0.7**2) * Matern([3, 5], nu=smoothness)
    theirs = GaussianProcessRegressor(kernel, alpha=noise**2, optimizer=None).fit(known, values)
    mean, covariance = theirs.predict(new, return_cov=True)

    hyperparameters = np.array([[*np.log([0.7, 3, 5]), 0]])
    known, new = (
        gaussian_process.Prior(hyperparameters, plain(x, smoothness)) for x in (known, new)
    )
    lower = gaussian_process.factorise(known, noise)
    between, prior = new.covariance(known), new.covariance()
    explained = gaussian_process.explained(lower, between.copy())
    assert between @ gaussian_process.solve(lower, values) == pytest.approx(mean, abs=1e-8)
    assert prior - explained.T @ explained == pytest.approx(covariance, abs=1e-9)
    assert new.variance == pytest.approx(prior.diagonal())


@pytest.mark.parametrize("length", [0.05, 0.5, 5])
def test_far_nuclei_are_skipped_only_where_they_add_less_than_rounding(length):
    points = np.indices((40, 20)).reshape(2, -1).T + 25
    expected = Matern(length, nu=2.5)(points)
    prior = gaussian_process.Prior(np.log([[1, length, length, 1]]), plain(points, 2.5))
    apart = expected < 0.01  # Next to each other, the rounding of the distance is what shows.
    for found in (prior.covariance(), prior.covariance(prior)):
        np.testing.assert_allclose(found, expected, atol=1e-7)
        np.testing.assert_allclose(found[apart], expected[apart], rtol=1e-7, atol=1e-15)


@pytest.mark.parametrize("smoothness", gaussian_process.SMOOTHNESSES)
def test_the_likelihood_and_its_gradient_are_those_of_scikit_learn(points, smoothness):
    known, values = points[:100], np.sin(points[:100].sum(axis=1) / 5)
    kernel = ConstantKernel(0.7**2) * Matern([3, 5], nu=smoothness)
    theirs = GaussianProcessRegressor(kernel, alpha=0.01, optimizer=None).fit(known, values)
    likelihood, slope = theirs.log_marginal_likelihood(kernel.theta, eval_gradient=True)

    ours = gaussian_process.Likelihood(plain(known, smoothness), values, np.full(100, 0.1))
    loss, (gradient,) = ours(np.array([[*np.log([0.7, 3, 5]), 0]]))
    assert loss + 50 * np.log(2 * np.pi) == pytest.approx(-likelihood)
    assert gradient[:3] == pytest.approx(-slope * [2, 1, 1])  # Theirs is by the log variance.


def test_the_fit_finds_the_size_and_lengths_of_a_simulated_field(points):
    covariance = (ConstantKernel(0.5**2) * Matern([2, 4], nu=1.5))(points)
    draws = np.random.default_rng(1).standard_normal((2, len(points)))
    values = np.linalg.cholesky(covariance) @ draws[0] + 0.02 * draws[1]
    start = np.array([[0, 1.5, 0.5, 0]])
    (found,) = gaussian_process.fit_hyperparameters(
        start, plain(points), values, np.full(len(points), 0.02)
    )
    assert np.exp(found[:3]) == pytest.approx([0.5, 2, 4], rel=0.25)


def test_calibration_finds_how_the_scatter_changes():
    shares = np.repeat(np.eye(3), 2000, axis=0)
    truth, noise = np.array([0.5, 2.0, 1.0]), np.full(len(shares), 0.2)
    values = np.random.default_rng(2).normal(0, np.hypot(0.3 * shares @ truth, noise))
    found = gaussian_process.calibrate(np.full(len(shares), 0.3**2), shares, values, noise)
    assert found == pytest.approx(truth, rel=0.1)


def test_mirror_nuclei_err_together():
    hyperparameters = kernels.initial_hyperparameters("mass", 1)
    hyperparameters[0, 0] = -20  # Without the one kernel that tells protons from neutrons.
    seen = kernels.variables(np.array([14, 20, 14]), np.array([20, 14, 28]))
    inputs = kernels.DESIGNS["mass"].inputs(seen)
    own, mirror, other = gaussian_process.Prior(hyperparameters, inputs).covariance()[0]
    assert mirror > 0.8 * own > 2 * other
