import subprocess
import sys
import time

import genecircuits as gc
import pytest
from genecircuits.numerics import parallel
from genecircuits.numerics.files import write_atomically
from threadpoolctl import ThreadpoolController


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_atomically(tmp_path / "a", "old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "a", 3)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_every_public_name_resolves_and_import_is_lazy():
    assert all(getattr(gc, name) is not None for name in gc.__all__)
    check = "import sys, genecircuits; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_late_thread_leaves_the_users_linear_algebra_as_it_was(monkeypatch, request):
    limit, delays = parallel.one_blas_thread, iter([0, 0.05, 0.2])  # the caller, and two threads

    def late():
        time.sleep(next(delays, 0))
        return limit()

    monkeypatch.setattr(parallel, "one_blas_thread", late)
    blas = ThreadpoolController().select(user_api="blas")
    # Not "with": inside one, threadpoolctl ignores other threads, which would hide the fault.
    request.addfinalizer(blas.limit(limits=2).restore_original_limits)
    before = blas.info()
    gc.parallel_map(abs, range(2), threads=True, jobs=2)
    time.sleep(0.3)
    assert blas.info() == before
