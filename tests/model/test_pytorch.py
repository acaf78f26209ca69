"""AdamW against PyTorch's, and checkpoints against Python's safetensors."""

import os
import subprocess
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

BUILD = Path(os.environ["SSO_BUILD_DIR"])
DEMO = BUILD / "examples/demo/demo"


@pytest.mark.parametrize(
    ("rate", "beta1", "beta2", "epsilon", "decay", "size"),
    [
        (1e-3, 0.9, 0.95, 1e-8, 0.1, 1),
        (1e-2, 0.8, 0.999, 1e-6, 0, 1e-6),
        (3e-3, 0, 0, 1e-8, 1, 1e9),
    ],
)
def test_adamw_follows_pytorch(tmp_path, rate, beta1, beta2, epsilon, decay, size):
    torch.manual_seed(0)
    start, gradients = torch.randn(37, 53), size * torch.randn(100, 37, 53)
    gradients[:, 0] = 0
    settings = {"learning_rate": rate, "beta1": beta1, "beta2": beta2}
    settings |= {"epsilon": epsilon, "weight_decay": decay}
    metadata = {name: repr(value) for name, value in settings.items()}
    save_file({"weight": start, "gradients": gradients}, tmp_path / "in", metadata)
    subprocess.run([BUILD / "tests/model/adamw_replay", "in", "out"], cwd=tmp_path, check=True)

    weight = start.clone()
    adamw = torch.optim.AdamW([weight], rate, (float(beta1), float(beta2)), epsilon, decay)
    for gradient in gradients:
        weight.grad = gradient
        adamw.step()
    ours = load_file(tmp_path / "out")["weight"]
    print("largest difference", (ours - weight).abs().max().item())
    assert (weight - start).abs().max() > 10 * rate
    torch.testing.assert_close(ours, weight, rtol=2e-6, atol=2e-7)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "run.safetensors"
    subprocess.run([DEMO, __file__, "--steps", "20", "--save", path], check=True)
    return path


def test_python_reads_a_checkpoint_whose_matrices_are_on_their_spheres(checkpoint):
    tensors = load_file(checkpoint)
    gate, up = tensors["block1.gate_up.weight"].chunk(2)
    assert tensors["block1.gate_up.momentum"].shape == (1024, 256)
    for name, weight in [
        ("input", tensors["input.weight"]),
        ("block1.gate_up[0]", gate),
        ("block1.gate_up[1]", up),
    ]:
        sigma = torch.linalg.matrix_norm(weight.double(), 2)
        assert sigma.item() == pytest.approx(tensors[f"{name}.radius"].item(), rel=5e-3)
        assert tensors[f"{name}.step"] == 20


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_checkpoint_that_python_converted_loads(checkpoint, tmp_path, dtype):
    with safe_open(checkpoint, "pt") as file:
        metadata = file.metadata()
    tensors = {
        name: value.to(dtype) if value.dtype == torch.float32 else value
        for name, value in load_file(checkpoint).items()
    }
    save_file(tensors, tmp_path / "in", metadata)
    subprocess.run([DEMO, __file__, "--resume", "in", "--save", "out"], cwd=tmp_path, check=True)
    for name, value in load_file(tmp_path / "out").items():
        assert torch.equal(value, tensors[name].to(value.dtype)), name
