"""Puts wavemma's attention and linear into a Llama of `transformers`, and checks the result.

Logits and gradients in bfloat16 are compared with the stock model's in float32. They agree if their
error is at most twice that of the stock model in bfloat16. On a GPU it also times a training step.
Without one, a tiny Llama runs on the CPU model.
"""

from __future__ import annotations

import argparse
import copy
import sys
from typing import Any

import torch
from torch import Tensor
from torch.utils.benchmark import Timer
from transformers import AttentionInterface, LlamaConfig, LlamaForCausalLM
from transformers.masking_utils import AttentionMaskInterface, causal_mask_function, sdpa_mask

import wavemma


class Linear(torch.nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return wavemma.linear(x, self.weight, self.bias)


def starts_of(real: Tensor) -> Tensor | None:
    """Describes a padded batch as packed sequences, unless a row has padding in its middle.

    Each row becomes three sequences, and no token moves. The left padding's queries get no keys.
    The other queries get the real keys. The padding's keys get no queries.
    """
    batch, length = real.shape
    first = real.int().argmax(1)
    end = first + real.sum(1)
    places = torch.arange(length, device=real.device)
    if not torch.equal(real, (places >= first[:, None]) & (places < end[:, None])):
        return None
    row = torch.arange(batch, device=real.device) * length
    queries = torch.stack([row, row + first, row + length], 1)
    keys = torch.stack([row + first, row + first, row + end], 1)
    starts = torch.stack([queries, keys]).flatten(1).int()
    return torch.nn.functional.pad(starts, (0, 1), value=batch * length)


def make_mask(**request: Any) -> Tensor | None:
    """Called once for each forward pass. Returns nothing, the starts, which keys are real, or a
    boolean for each query and key. The last is slowest, as it hides that attention is causal."""
    real = request.get("attention_mask")
    is_plain = request.get("mask_function", causal_mask_function) is causal_mask_function
    if (
        is_plain
        and real is not None
        and real.size(1) == request["q_length"] == request["kv_length"]
        and not real.all()
    ):
        starts = starts_of(real.bool())
        return real.bool() if starts is None else starts
    return sdpa_mask(**request)


def attend(
    module: torch.nn.Module,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    """Takes [batch, heads, tokens, size], and returns [batch, tokens, heads, size]."""
    if mask is not None and mask.dtype == torch.int32:
        if dropout != 0:
            raise NotImplementedError("wavemma's attention has no dropout")
        tokens = (each.transpose(1, 2).flatten(0, 1) for each in (q, k, v))
        out = wavemma.packed_attention(*tokens, *mask, is_causal=True, scale=scaling)
        return out.unflatten(0, (q.size(0), -1)), None
    is_causal = mask is None and q.size(2) > 1
    if mask is not None and mask.dim() == 2:
        mask, is_causal = mask[:, None, None], True
    out = wavemma.scaled_dot_product_attention(q, k, v, mask, dropout, is_causal, scaling, True)
    return out.transpose(1, 2), None


def use_wavemma(model: LlamaForCausalLM) -> LlamaForCausalLM:
    """Changes the model in place."""
    AttentionInterface.register("wavemma", attend)
    AttentionMaskInterface.register("wavemma", make_mask)
    model.set_attn_implementation("wavemma")
    for module in model.modules():
        if type(module) is torch.nn.Linear:
            module.__class__ = Linear
    return model


def paddings(batch: int, length: int) -> dict[str, Tensor]:
    """Which tokens are real."""
    places = torch.arange(length)
    lengths = torch.linspace(length // 3, length, batch).long()[:, None]
    return {
        "none": torch.ones(batch, length, dtype=torch.bool),
        "right": places < lengths,
        "left": places >= length - lengths,
        "middle": (places < lengths // 2) | (places >= length - lengths // 2),
    }


def step(model: LlamaForCausalLM, tokens: Tensor, real: Tensor) -> Tensor:
    model.zero_grad()
    labels = tokens.masked_fill(~real, -100)
    result = model(tokens, attention_mask=real, labels=labels, use_cache=False)
    result.loss.backward()
    return result.logits.detach()


def outcome(model: LlamaForCausalLM, tokens: Tensor, real: Tensor) -> list[Tensor]:
    """The logits, and then each parameter's gradient."""
    return [step(model, tokens, real), *(each.grad for each in model.parameters())]


def errors(found: list[Tensor], exact: list[Tensor]) -> tuple[float, float]:
    """Relative: of the logits, and of the worst parameter's gradient."""
    each = torch.stack([(x.float() - y).norm() / y.norm() for x, y in zip(found, exact)])
    return each[0].item(), each[1:].max().item()


def milliseconds(model: LlamaForCausalLM, tokens: Tensor, real: Tensor) -> float:
    timer = Timer("run()", globals={"run": lambda: step(model, tokens, real)})
    return float(timer.blocked_autorange(min_run_time=2).median) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="GPU", help="run on the CPU model of this GPU")
    model = parser.parse_args().model or (None if torch.cuda.is_available() else "gfx942")
    if model:
        try:
            wavemma.use_model(model)
        except ValueError as error:
            parser.error(str(error))
        device, batch, length = "cpu", 2, 20
        width, inner, layers, heads, key_heads, words = 64, 96, 2, 2, 1, 100
    else:
        device, batch, length = "cuda", 4, 2048
        width, inner, layers, heads, key_heads, words = 2048, 8192, 4, 16, 4, 32000
    config = LlamaConfig(
        hidden_size=width,
        intermediate_size=inner,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        vocab_size=words,
        initializer_range=width**-0.5,  # So that attention is far from a plain mean.
        attn_implementation="sdpa",
    )

    torch.manual_seed(0)
    stock = LlamaForCausalLM(config).to(device, torch.bfloat16)
    exact = copy.deepcopy(stock).float()
    ours = use_wavemma(copy.deepcopy(stock))
    tokens = torch.randint(words, (batch, length), device=device)

    agrees = True
    print(
        "padding  logits: ours  stock  gradients: ours  stock", "" if model else " ms: ours  stock"
    )
    for name, real in paddings(batch, length).items():
        real = real.to(device)
        wanted = outcome(exact, tokens, real)
        own, usual = (errors(outcome(each, tokens, real), wanted) for each in (ours, stock))
        agrees = agrees and all(x <= 2 * y for x, y in zip(own, usual))
        row = f"{name:7} {own[0]:13.4f} {usual[0]:6.4f} {own[1]:16.4f} {usual[1]:6.4f}"
        if not model:
            times = [milliseconds(each, tokens, real) for each in (ours, stock)]
            row += f" {times[0]:9.1f} {times[1]:6.1f}"
        print(row)
    print("They agree." if agrees else "They do not agree.")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
