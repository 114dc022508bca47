# The dependencies of pyproject.toml, from conda-forge. Create it from this folder.
name: genecircuits
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - autograd>=1.7,<2
  - cloudpickle>=3.0
  - cma>=4.0
  - deap>=1.4
  - filelock>=3.13
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - jupytext>=1.16
  - llvmlite>=0.45
  - matplotlib-base>=3.9
  - networkx>=3.3
  - numba>=0.62
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4.2
  - pooch>=1.8
  - psutil>=5.9
  - scipy>=1.13
  - seaborn>=0.13
  - sympy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typer>=0.15
  - pip
  - pip:
      - -e .
