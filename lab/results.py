"""The study's design, and its finished runs, kept one file a run."""

import json
import statistics
from dataclasses import astuple, dataclass
from pathlib import Path

# Muon and MuonSphere have Nesterov momentum, as the paper's SSO does and our default does not.
RIVALS = ("adamw", "muon", "muon_sphere", "sso", "sso_nesterov")
SWEPT = ("adamw", "muon", "sso")
COMPARED = ("sso", "sso_bf16", "sso_nesterov", "paper")
RATES = (0.00125, 0.0025, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16)
WIDTHS = (32, 64, 128)
MAIN_WIDTH = 64
SEEDS = range(3)
PAIRED_SEEDS = range(6)

History = list[dict[str, float]]


@dataclass(frozen=True)
class Run:
    optimizer: str
    width: int
    rate: float
    seed: int
    steps: int


class Results:
    """The runs of one length on one text."""

    def __init__(self, folder: Path, text_digest: str, steps: int) -> None:
        self.steps = steps
        self.folder = folder / f"runs-{text_digest[:12]}-{steps}"
        self.folder.mkdir(parents=True, exist_ok=True)
        saved = (json.loads(path.read_text()) for path in self.folder.glob("*.json"))
        self.histories = {Run(*record["run"]): record["history"] for record in saved}

    def add(self, run: Run, history: History) -> None:
        self.histories[run] = history
        partial = self.folder / ("-".join(map(str, astuple(run))) + ".partial")
        partial.write_text(json.dumps({"run": astuple(run), "history": history}))
        partial.replace(partial.with_suffix(".json"))

    def loss(self, run: Run) -> float:
        return self.histories[run][-1]["loss"]

    def runs(self, optimizer: str, width: int, rate: float, seeds: range = SEEDS) -> list[Run]:
        wanted = (Run(optimizer, width, rate, seed, self.steps) for seed in seeds)
        return [run for run in wanted if run in self.histories]

    def mean_loss(self, optimizer: str, width: int, rate: float) -> float:
        return statistics.fmean(map(self.loss, self.runs(optimizer, width, rate)))

    def best_rate(self, optimizer: str, width: int = MAIN_WIDTH) -> float:
        return min(RATES, key=lambda rate: self.mean_loss(optimizer, width, rate))
