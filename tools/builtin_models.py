"""The built-in models, made from their configurations. Each gives a function that runs one step."""

from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import torch
import torchvision
import transformers
from torch import bfloat16, float16, float32, nn

Work = Callable[[], object]

LLAMA3 = {"vocab_size": 128256, "num_attention_heads": 32, "num_key_value_heads": 8}
LLAMA3_8B = LLAMA3 | {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32}
LLAMA3_1B = LLAMA3 | {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16}
LLAMA3_1B |= {"tie_word_embeddings": True}
OLMOE_1B_7B = {"intermediate_size": 1024, "num_experts": 64, "num_experts_per_tok": 8}
LONGFORMER: dict[str, Any] = {
    "vocab_size": 50265,
    "max_position_embeddings": 4098,
    "attention_window": 512,
}
MAMBA_130M = {"hidden_size": 768, "num_hidden_layers": 24}


def tokens(batch: int, length: int) -> Any:
    return torch.zeros(batch, length, dtype=torch.int64)


def from_config(
    kind: str, dtype: Any, head: str = "", attention: str = "eager", **sizes: Any
) -> Any:
    config = transformers.AutoConfig.for_model(kind, **sizes)
    auto = getattr(transformers, f"AutoModel{head}")
    return auto.from_config(config, dtype=dtype, attn_implementation=attention).eval()


def decoder(kind: str, dtype: Any, **sizes: Any) -> Any:
    return from_config(kind, dtype, "ForCausalLM", **sizes)


def inference(model: Any, *inputs: Any, **options: Any) -> Work:
    return partial(torch.no_grad()(model), *inputs, **options)


def prefill(model: Any, batch: int, length: int, static_cache: int = 0) -> Work:
    cache = None
    if static_cache:
        config = model.config
        cache = transformers.StaticCache(config, max_cache_len=static_cache)
        heads = config.num_key_value_heads, config.head_dim
        cache.early_initialization(batch, *heads, model.dtype, model.device)
    return inference(model, tokens(batch, length), cache=cache, logits_to_keep=1)


def decode(model: Any, batch: int, length: int, static_cache: int = 0) -> Work:
    before: Any = prefill(model, batch, length, static_cache)()
    return inference(model, tokens(batch, 1), cache=before.cache)


def training(model: Any, batch: int, length: int) -> Work:
    optimizer = torch.optim.AdamW(model.train().parameters())
    text = tokens(batch, length)

    def step() -> None:
        model(text, labels=text).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    step()  # The first makes the optimizer's state.
    return step


def vision(model: Any, dtype: Any, batch: int, height: int = 224, width: int = 224) -> Work:
    return inference(model.to(dtype).eval(), torch.zeros(batch, 3, height, width, dtype=dtype))


def espcn(scale: int) -> Any:
    return nn.Sequential(
        *(nn.Conv2d(3, 64, 5, padding=2), nn.Tanh(), nn.Conv2d(64, 32, 3, padding=1), nn.Tanh()),
        *(nn.Conv2d(32, 3 * scale**2, 3, padding=1), nn.PixelShuffle(scale)),
    )


class Focus(nn.Module):  # type: ignore[misc]
    """The stem of YOLOv5."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Sequential(nn.Conv2d(12, 32, 3, padding=1), nn.SiLU())

    def forward(self, x: Any) -> Any:
        return self.conv(torch.cat([x[..., a::2, b::2] for b in (0, 1) for a in (0, 1)], 1))


def longformer() -> Work:
    model, text = from_config("longformer", float32, **LONGFORMER), tokens(1, 2048)

    def step() -> None:
        # It asks whether any token attends globally, which `meta` cannot answer.
        with mock.patch.object(torch.Tensor, "item", return_value=False):
            inference(model, text)()

    return step


def llama3(sizes: dict[str, Any], **options: Any) -> Any:
    return decoder("llama", bfloat16, **sizes, **options)


MODELS: dict[str, Callable[[], Work]] = {
    "bert_base": lambda: inference(from_config("bert", float16), tokens(8, 384)),
    "espcn_x3": lambda: vision(espcn(3), float16, 1, 360, 640),
    "gpt2_decode": lambda: decode(decoder("gpt2", float16), 4, 512),
    "gpt2_prefill": lambda: prefill(decoder("gpt2", float16), 4, 512),
    "gpt_neox_20b_decode": lambda: decode(decoder("gpt_neox", float16), 1, 1024),
    "gpt_neox_20b_prefill": lambda: prefill(decoder("gpt_neox", float16), 1, 1024),
    "llama3_1b_static_decode": lambda: decode(llama3(LLAMA3_1B), 8, 512, static_cache=1024),
    "llama3_1b_static_prefill": lambda: prefill(llama3(LLAMA3_1B), 8, 512, static_cache=1024),
    "llama3_1b_train": lambda: training(llama3(LLAMA3_1B, attention="sdpa"), 1, 1024),
    "llama3_8b_decode": lambda: decode(llama3(LLAMA3_8B), 1, 2048),
    "llama3_8b_prefill": lambda: prefill(llama3(LLAMA3_8B), 1, 2048),
    "longformer_base": longformer,
    "mamba_130m_prefill": lambda: inference(
        decoder("mamba", float32, **MAMBA_130M), tokens(2, 64), logits_to_keep=1
    ),
    "olmoe_1b_7b_prefill": lambda: prefill(
        decoder("olmoe", bfloat16, attention="sdpa", **OLMOE_1B_7B), 1, 1024
    ),
    "shufflenet_v2_x1_0": lambda: vision(torchvision.models.shufflenet_v2_x1_0(), float16, 16),
    "swin_t": lambda: vision(torchvision.models.swin_t(), float32, 8),
    "vit_b16": lambda: vision(from_config("vit", float16), float16, 8),
    "yolo_focus": lambda: vision(Focus(), float16, 8, 640, 640),
}
