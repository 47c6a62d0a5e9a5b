"""The twin's departure delay at the ten busiest airports, beside LightGBM with the same inputs.

python benchmarks/twin.py WORKSPACE_WITH_A_YEAR_OF_FLIGHTS
"""

import sys
from pathlib import Path

import numpy as np
from measuring import busiest_airports, knockon, print_table, read

HORIZONS_MIN = (60, 180, 360)
FIGURES = [(model, "mae_min") for model in ("default", "lightgbm", "hour_median", "persistence")] + [
    ("default", "coverage")
]

if __name__ == "__main__":
    workspace, figures = Path(sys.argv[1]), []
    for airport in busiest_airports(workspace):
        cost = knockon(workspace, "twin", "--airport", airport)
        metrics = read(
            workspace,
            f"from latest.metrics join latest.runs using (run_id) where job = 'twin' and subject = '{airport}'",
        )
        found = {row[:3]: row[3] for row in metrics.select("slice", "model", "name", "value").rows()}
        figures.append(
            [[found[f"departure_delay {minutes} min", *figure] for figure in FIGURES] for minutes in HORIZONS_MIN]
        )
        print(airport, cost, np.round(figures[-1], 2).tolist(), flush=True)
    means = np.mean(figures, axis=0)
    rows = [
        (f"{minutes // 60} h", *np.round(row, 3), f"{1 - row[0] / row[1]:.1%}")
        for minutes, row in zip(HORIZONS_MIN, means, strict=True)
    ]
    print_table(("Ahead", "Default MAE", "LightGBM", "Hour median", "Persistence", "Coverage", "Below LightGBM"), rows)
