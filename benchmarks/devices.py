"""DTCN and the neural forecasts on a GPU, beside the processor, on the same simulated inputs.

python benchmarks/devices.py record FILE    # keeps each model's inputs
python benchmarks/devices.py compare FILE   # on the machine with the GPU, which needs only knockon.ml
"""

import lzma
import os
import pickle
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from knockon.ml.device import training_device
from knockon.ml.forecast import training
from knockon.ml.forecasting.forecaster import fit_forecaster
from knockon.ml.network import job as network
from knockon.ml.twin import job as twin


class Remembered(dict):
    """A function's answers, which can travel without the warehouse that gave them."""

    def learning(self, function):
        return lambda *arguments: self.setdefault(arguments, function(*arguments))

    def __call__(self, *arguments):
        return self[arguments]


def record(file: Path) -> None:
    import knockon

    inputs, train_forecast = {}, training.train_forecast

    def forecast(days, names, read, upstream, settings, seed, say):
        reads, upstreams = Remembered(), Remembered()
        inputs["flights"] = (days, names, reads, upstreams, settings, seed)
        return train_forecast(days, names, reads.learning(read), upstreams.learning(upstream), settings, seed, say)

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(training, "train_forecast", forecast),
        patch.object(network, "find_network", wraps=network.find_network) as finding,
        patch.object(twin, "fit_forecaster", wraps=fit_forecaster) as fitting,
    ):
        ws = knockon.open(folder)
        ws.simulate_network(out=f"{folder}/files", airports=12, flights_a_day=300, days=90)
        ws.load(f"{folder}/files")
        ws.network(method="dtcn")
        inputs["dtcn"] = finding.call_args.args[:3]
        ws.twin(airport="ATL", to="2023-02-15")
        inputs["twin"] = fitting.call_args.args[:3]
        ws.forecast(to="2023-02-15")
    file.write_bytes(lzma.compress(pickle.dumps(inputs)))


def results(inputs: dict) -> dict[str, object]:
    start = time.perf_counter()
    links = set(network.find_network(*inputs["dtcn"]).tables["causal_edges"].select("cause", "effect").rows())
    found = {"DTCN's links": len(links), "They are": sorted(links)}
    validation = inputs["twin"][1]
    for model, predicted in fit_forecaster(*inputs["twin"], lambda _: None).predict(validation).items():
        found[f"Twin's error, {model}"] = round(float(np.nanmean(np.abs(predicted - validation.target))), 3)
    tested = training.train_forecast(*inputs["flights"], lambda _: None).findings
    found["Flight forecasts' error"] = round(tested[0].facts["mae_min"], 3)
    return found | {"Seconds": round(time.perf_counter() - start)}


if __name__ == "__main__":
    if sys.argv[1] == "record":
        record(Path(sys.argv[2]))
    else:
        recorded = pickle.loads(lzma.decompress(Path(sys.argv[2]).read_bytes()))
        for choice in ("", "cpu"):
            os.environ["KNOCKON_DEVICE"] = choice
            print(training_device(), *(f"  {name}: {value}" for name, value in results(recorded).items()), sep="\n")
