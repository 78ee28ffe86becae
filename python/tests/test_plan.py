import gc
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fmmplan

K, TOL, N, M = 6 + 0.3j, 1e-7, 400, 250
rng = np.random.default_rng(1)
SOURCES, TARGETS = rng.random((N, 3)), rng.random((M, 3)) + 0.4


def normal(*shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def green(targets=TARGETS, sources=SOURCES):
    r = np.linalg.norm(targets[:, None] - sources, axis=2)
    return np.divide(np.exp(1j * K * r), 4 * np.pi * r, out=np.zeros(r.shape, complex), where=r > 0)


def assert_close(got, want, tol=TOL):
    assert got.shape == want.shape
    assert np.linalg.norm(got - want) <= tol * np.linalg.norm(want)


@pytest.fixture(scope="module")
def plan():
    with fmmplan.Plan(SOURCES, K, tol=TOL, targets=TARGETS, dipoles=True, gradient=True) as built:
        yield built


def test_sources_are_the_default_targets():
    u = normal(N)
    assert_close(fmmplan.Plan(SOURCES.tolist(), K) @ u, green(SOURCES) @ u, 1e-3)


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda u: u[:, 0],
        lambda u: u[::-1, ::2],
        lambda u: u.real.astype(np.float32),
        lambda u: u.astype(">c16"),
        lambda u: u[:, :1].tolist(),
    ],
)
def test_any_layout(plan, arrange):
    u = arrange(normal(N, 3))
    assert_close(plan.apply(u), green() @ u)


def test_dipoles_and_gradients_are_derivatives(plan):
    step = 1e-7
    along_x = np.stack([(green(TARGETS + h) - green(TARGETS - h)) / (2 * step) for h in step * np.eye(3)], 1)
    u, d = normal(N, 2), normal(N, 3, 2)
    assert_close(plan.evaluate(u, gradient=True).gradient, along_x @ u, 1e-6)
    assert_close(plan.evaluate(dipoles=d).potential, -np.einsum("mcn,ncr->mr", along_x, d), 1e-6)


def test_adjoint_identity(plan):
    x, y = (normal(N), normal(N, 3)), (normal(M), normal(M, 3))
    forward, back = plan.evaluate(*x, gradient=True), plan.evaluate(*y, gradient=True, adjoint=True)
    assert sum(map(np.vdot, y, forward)) == pytest.approx(sum(map(np.vdot, back, x)), rel=1e-5)


def test_linear_operator(plan):
    operator, u, w = plan.operator(), normal(N, 4), normal(M, 4)
    assert_close(operator.matvec(u[:, 0]), green() @ u[:, 0])
    assert_close(operator.matmat(u), green() @ u)
    assert_close(operator.rmatvec(w[:, 0]), green().conj().T @ w[:, 0])
    assert_close(operator.H @ w, green().conj().T @ w)


def test_c_order_arrays_are_not_copied(plan):
    u, out = normal(N, 50), np.empty((M, 50), complex)
    tracemalloc.start()
    result = plan.apply(u, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result is out
    assert peak < out.nbytes / 10


def test_out_may_overlap_the_input_or_have_strides(plan):
    u = normal(N)
    want = plan.apply(u)
    assert np.array_equal(plan.apply(u, out=np.empty(2 * M, complex)[::2]), want)
    assert np.array_equal(plan.apply(u, out=u[:M]), want)


def test_check_measures_the_error(plan):
    u = normal(N)
    assert plan.check(plan @ u, u) < TOL
    assert plan.check(1.01 * (plan @ u), u) == pytest.approx(0.01, rel=1e-3)


def test_saved_plan_gives_the_same_bits_from_any_thread(plan, tmp_path):
    plan.save(tmp_path / "plan é")
    loaded, inputs = fmmplan.Plan.load(tmp_path / "plan é"), normal(8, N)
    assert loaded.info == plan.info
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(loaded.apply, inputs)), [plan @ u for u in inputs])


def test_operator_keeps_its_plan_alive():
    operator = fmmplan.Plan(SOURCES, K, tol=TOL, targets=TARGETS).operator()
    gc.collect()
    assert_close(operator @ np.ones(N), green().sum(axis=1))


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda p: p.apply(normal(N + 1)), "needs"),
        (lambda p: p.apply(normal(N), adjoint=True), "needs"),
        (lambda p: p.apply(np.full(N, np.nan)), "NaN"),
        (lambda p: p.apply(normal(N), out=np.empty(M)), "complex128"),
        (lambda p: p.evaluate(), "give charges"),
        (lambda p: p.evaluate(normal(N, 2), normal(N, 3)), "right-hand sides"),
        (lambda p: p.check(normal(M), normal(N, 2)), "right-hand sides"),
        (lambda p: fmmplan.Plan(SOURCES.T, 1), "shape"),
        (lambda p: fmmplan.Plan(SOURCES * 1j, 1), "real"),
        (lambda p: fmmplan.Plan(SOURCES, 1, targets=np.empty((0, 3))), "0 targets"),
        (lambda p: fmmplan.Plan(SOURCES, 1, tol=1e-30), "olerance"),
        (lambda p: fmmplan.Plan(SOURCES, 1, workers=2**32 + 1), "workers"),
        (lambda p: fmmplan.Plan(SOURCES, 1).evaluate(dipoles=normal(N, 3)), "ipoles"),
    ],
)
def test_bad_input(plan, misuse, words):
    with pytest.raises(ValueError, match=words):
        misuse(plan)


def test_bad_file(tmp_path):
    (tmp_path / "junk.plan").write_bytes(b"junk")
    with pytest.raises(OSError, match="junk"):
        fmmplan.Plan.load(tmp_path / "junk.plan")


def test_closed_or_pickled_plan_is_refused():
    with fmmplan.Plan(SOURCES, 1) as plan, pytest.raises(TypeError, match="save"):
        pickle.dumps(plan)
    plan.close()
    with pytest.raises(ValueError, match="freed"):
        plan.apply(np.ones(N))
