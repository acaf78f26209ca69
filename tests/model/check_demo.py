"""The demo as a user runs it: check_demo.py DEMO MPIEXEC."""

import csv
import os
import pty
import random
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from string import ascii_lowercase

DEMO, MPIEXEC = (str(Path(path).absolute()) for path in sys.argv[1:3])


def prose(vocabulary):
    """Made-up words, as unevenly common as real ones."""
    draw = random.Random(1)
    words = [
        "".join(draw.choices(ascii_lowercase, k=draw.randint(2, 7))) for _ in range(vocabulary)
    ]
    return " ".join(draw.choices(words, [1 / (rank + 1) for rank in range(vocabulary)], k=20000))


def launcher(ranks):
    return [DEMO] if ranks == 1 else [MPIEXEC, "-hosts", "127.0.0.1", "-n", str(ranks), DEMO]


class Demo(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "text").write_text(prose(2000))

    def start(self, arguments, ranks=1, stdout=subprocess.PIPE):
        command = [*launcher(ranks), *arguments.split(), "--ranks", str(ranks)]
        environment = os.environ | ({"OMP_NUM_THREADS": "1"} if ranks > 1 else {})
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def demo(self, arguments, ranks=1, status=0):
        with self.start(arguments, ranks) as process:
            output = process.stdout.read()
        self.assertEqual(process.returncode, status, output)
        return output

    def figure(self, label, output):
        return float(re.search(re.escape(label) + r":? +([\d.]+)", output)[1])

    def assert_same_files(self, first, second):
        self.assertTrue((self.folder / first).read_bytes() == (self.folder / second).read_bytes())

    def test_a_resumed_run_has_the_bits_of_a_straight_one(self):
        output = self.demo("text --steps 30 --seed 5 --save straight")
        self.demo("text --steps 30 --seed 5 --stop-after 13 --save a --log log.csv")
        self.demo("text --resume a --save b --log log.csv")
        self.assert_same_files("straight", "b")

        rows = list(csv.DictReader((self.folder / "log.csv").read_text().splitlines()))
        self.assertEqual([int(row["step"]) for row in rows], list(range(1, 31)))
        loss = self.figure("held-out loss", output)
        self.assertAlmostEqual(float(rows[-1]["held_out_loss"]), loss, 3)
        norms = output[output.index("‖W‖₂/R") :]
        self.assertAlmostEqual(self.figure("block0.gate_up[1]", norms), 1, delta=0.005)

    def test_two_ranks_end_where_one_does_and_take_its_checkpoint(self):
        output = self.demo("text --steps 100")
        self.assertLessEqual(self.figure("msign calls a step", output), 1.2)
        one = self.figure("held-out loss", output)
        output = self.demo("text --steps 100", ranks=2)
        self.assertEqual(output.count("2 ranks"), 1)
        self.assertAlmostEqual(self.figure("held-out loss", output), one, delta=0.02)
        self.demo("text --steps 100 --stop-after 15 --save a")
        self.demo("text --resume a --stop-after 30 --save a", ranks=2)
        mixed = self.figure("held-out loss", self.demo("text --resume a"))
        self.assertAlmostEqual(mixed, one, delta=0.02)

    def test_every_optimizer_learns(self):
        (self.folder / "text").write_text(prose(10))  # Its momenta have nearly rank one.
        losses = set()
        for options in ("sso", "sso --precision float", "muon_sphere", "muon", "adamw"):
            output = self.demo(f"text --steps 30 --optimizer {options}")
            losses.add(self.figure("held-out loss", output))
        self.assertGreaterEqual(len(losses), 4)
        self.assertLess(max(losses), 2)  # The letters' frequencies alone give more.

    def test_ctrl_c_saves(self):
        for ranks in (1, 2):
            with self.start("text --steps 100000 --save a", ranks) as process:
                next(line for line in process.stdout if line.startswith("parameter"))
                process.send_signal(signal.SIGINT)
                step = int(self.figure("saved step", process.stdout.read()))
            self.assertEqual(process.returncode, 130)
            self.assertIn(
                f"from step {step}", self.demo(f"text --resume a --stop-after {step + 1}")
            )

    def test_a_terminal_gets_a_bar_and_no_file_means_the_repository(self):
        ours, theirs = pty.openpty()
        with self.start("--steps 2", stdout=theirs) as process, open(ours, "rb", 0) as terminal:
            shown = b""
            while b"sample:" not in shown and b"demo:" not in shown:
                shown += terminal.read(4096)
            process.wait()
        os.close(theirs)
        self.assertIn(b"repository's text", shown)
        self.assertIn(b"\r[" + 15 * b"#" + 15 * b"." + b"]", shown)

    def test_refusals_name_their_cause_and_exit_with_1(self):
        (self.folder / "empty").write_text("")
        (self.folder / "short").write_text("too few bytes")
        self.assertNotIn("\r", self.demo("text --steps 4 --stop-after 2 --save a"))
        saved = (self.folder / "a").read_bytes()
        (self.folder / "cut").write_bytes(saved[:-1])
        for arguments, cause in {
            "absent": "No such file",
            "empty": "is empty",
            "short": "too short",
            ".": "not a regular file",
            "text --steps 0": "--steps",
            "text --steps -3": "--steps",
            "text --seed -1": "--seed",
            "text --precision half": "--precision",
            "text --optimizer sgd": "--optimizer",
            "text --unknown": "--unknown",
            "text --save absent/a": "cannot write",
            "text --log absent/a": "cannot write",
            "text --log ./text": "same file",
            "text --save text": "same file",
            "text --resume a --log a": "same file",
            "--resume a": "name it again",
            "text --resume text": "not a safetensors file",
            "text --resume cut --save a": "cut short",
            "text --resume a --optimizer muon --save a": "differs in the group hidden",
            "text --resume a --stop-after 1": "at step 2",
        }.items():
            with self.subTest(arguments):
                self.assertIn(cause, self.demo(arguments, status=1))
        self.assertEqual(self.demo("empty", ranks=2, status=1).count("is empty"), 1)
        self.assertTrue((self.folder / "a").read_bytes() == saved)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
