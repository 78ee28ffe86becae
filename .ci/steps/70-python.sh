# The package is tested as its wheel installs it, away from the checkout.
python=$(conda python=3.12 numpy scipy pytest ruff mypy 'setuptools>=70.1' pip)/bin/python
"$python" -m ruff check --no-cache --config python/pyproject.toml .
"$python" -m ruff format --no-cache --config python/pyproject.toml --check python bench
(cd python && "$python" -m mypy --cache-dir "$scratch/mypy")

pip() { "$python" -m pip -q --disable-pip-version-check "$@" --no-index --no-deps; }
pip wheel --no-build-isolation -w "$scratch/wheels" ./python
pip install --root-user-action ignore --target "$scratch/site" "$scratch"/wheels/fmmplan-*.whl
cp -R python/tests python/examples "$scratch"
(
    cd "$scratch"
    export PYTHONPATH=$scratch/site
    "$python" -m pytest -q tests
    "$python" examples/scattering.py
)

# Every interface gives the bits that Go gives.
go run ./bench interfaces --points 3000 --repeat 2 --python "$python"
