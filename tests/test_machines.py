"""Other systems' known faults, as far as they can be staged on this one."""

import os
import subprocess
import sys

from conftest import KNOCKON

from knockon.ml import device
from knockon.warehouse import settings


def python(program, **variables):
    return subprocess.run(
        [sys.executable, "-c", program], env=os.environ | variables, capture_output=True, text=True, check=True
    ).stdout.strip()


def test_redirected_output_is_utf_8_whatever_the_code_page(small):
    command = [KNOCKON, "-w", small.root, "sql", "--csv", "select 'Gdańsk' as city"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.stdout.decode().split() == ["city", "Gdańsk"]


def test_on_macos_lightgbm_has_one_thread():
    program = (
        "import ctypes, sys, lightgbm, knockon.ml.results; sys.platform = 'darwin'; import knockon.ml.forecasting.trees;"
        "lightgbm.basic._LIB.LGBM_GetMaxThreads(ctypes.byref(most := ctypes.c_int())); print(most.value)"
    )
    assert python(program) == "1"


def test_threads_and_memory_follow_a_containers_limits(monkeypatch):
    program = (
        "import os, knockon.flows.process as p; os.environ.pop('OMP_NUM_THREADS', 0); os.cpu_count = lambda: 64;"
        "p.prepare_for_work(); print(os.environ['OMP_NUM_THREADS'])"
    )
    assert python(program, LOKY_MAX_CPU_COUNT="1") == "1"
    assert settings.WarehouseSettings(memory_gb=0.7).memory == "0.7GB"
    assert float(settings.WarehouseSettings(memory_gb=10**6).memory[:-2]) < 10**4


def test_the_cpu_can_be_forced(monkeypatch):
    monkeypatch.setattr(device.shutil, "which", lambda name: name)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert device.training_device() == "cuda"
    monkeypatch.setenv("KNOCKON_DEVICE", "cpu")
    assert device.training_device() == "cpu"
