"""Where the models run, in which number format, and how a backbone is loaded there."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import torch
import transformers

from groundstream.errors import ModelUnavailableError, SettingsError
from groundstream.readers.base import Backbone
from groundstream.readers.batching import Batcher
from groundstream.readers.quantized import is_fast_at_int8, quantize
from groundstream.settings import ScoringSettings

# Batching gains nothing on a CPU, where a small budget keeps memory low.
_TOKEN_BUDGETS = {"cpu": 1024, "mps": 8192, "cuda": 65536}
# A generous guess at one token's activations. A call that still runs out of memory is halved.
_BYTES_PER_TOKEN = 256 * 1024


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    token_budget: int
    is_int8: bool = False
    # The claim reader and the tuned span pass run in int8 on OpenVINO, whatever the other passes do.
    compiles: bool = False

    @classmethod
    def choose(cls, settings: ScoringSettings) -> "Runtime":
        device, precision = _device(settings.device), settings.precision
        if precision == "auto":
            precision = "bf16" if _is_fast_at_bf16(device) else "int8" if is_fast_at_int8(device) else "fp32"
        elif precision == "int8" and not is_fast_at_int8(device):
            raise SettingsError("int8 needs an x86 CPU with AVX2 and torch's oneDNN kernels; use --precision auto")
        budget = settings.token_budget or _TOKEN_BUDGETS[device.type]
        compiles = settings.precision in ("auto", "int8") and is_fast_at_int8(device) and bool(find_spec("openvino"))
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        return cls(device, dtype, budget, precision == "int8", compiles)

    @property
    def number_format(self) -> str:
        return str(torch.int8 if self.is_int8 else self.dtype)

    def exact(self) -> "Runtime":
        return replace(self, dtype=torch.float32, is_int8=False, compiles=False)

    def compiled(self) -> "Runtime":
        """For a pass that can run on OpenVINO. What stays in torch is then exact."""
        return replace(self.exact(), compiles=True) if self.compiles else self

    def narrow(self, model: Any) -> None:
        """Put a model's linear layers in this number format."""
        if self.is_int8:
            quantize(model)
        for module in model.modules():
            if isinstance(module, torch.nn.Linear):
                module.to(self.dtype)

    def batcher(self) -> Batcher:
        fits = gpu_token_budget(torch.cuda.mem_get_info(self.device)[0]) if self.device.type == "cuda" else math.inf
        return Batcher(int(min(self.token_budget, fits)), is_out_of_memory)

    @contextmanager
    def inference(self) -> Iterator[None]:
        with torch.inference_mode(), torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            yield

    def load(self, backbone: Backbone, auto_class: Any, attention: str) -> tuple[Any, Any]:
        """The model and its tokenizer. Only safetensors are read, and no code from the checkpoint runs."""
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        try:
            try:
                model, tokenizer = self._open(backbone, auto_class, attention, local_files_only=True)
            except OSError:
                model, tokenizer = self._open(backbone, auto_class, attention, local_files_only=False)
        except Exception as error:
            raise unavailable(backbone, error) from error
        self.narrow(model.base_model)
        return model.to(self.device).eval(), tokenizer

    def _open(self, backbone: Backbone, auto_class: Any, attention: str, local_files_only: bool) -> tuple[Any, Any]:
        origin = {"revision": backbone.revision, "local_files_only": local_files_only, "trust_remote_code": False}
        bars: Any = transformers.logging
        (bars.disable_progress_bar if local_files_only else bars.enable_progress_bar)()
        config = transformers.AutoConfig.from_pretrained(backbone.name, **origin)
        if backbone.layers:
            config.num_hidden_layers = min(backbone.layers, config.num_hidden_layers)
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[: config.num_hidden_layers]
        model, report = auto_class.from_pretrained(
            backbone.name,
            config=config,
            dtype=self.dtype,
            attn_implementation=attention,
            use_safetensors=True,
            output_loading_info=True,
            **origin,
        )
        if report["missing_keys"]:
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}, so it is no {backbone.kind}")
        # A user's text that spells a special token stays text.
        tokenizer = transformers.AutoTokenizer.from_pretrained(backbone.name, split_special_tokens=True, **origin)
        if len(tokenizer) < 256:
            raise OSError("its tokenizer files are missing")
        _widen_residual_stream(model)
        return model, tokenizer


def unavailable(backbone: Backbone, error: Exception) -> ModelUnavailableError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
    return ModelUnavailableError(
        f"cannot load the model {backbone.name} (revision {backbone.revision or 'main'}): {cause}\n"
        f"Check the connection to huggingface.co, or run `hf download {backbone.name} --revision "
        f"{backbone.revision or 'main'}` on a machine that has one and point HF_HOME at a copy of its cache. "
        "`--profile lexical` needs no model."
    )


def gpu_token_budget(free_bytes: int) -> int:
    """Half of the free memory is left for the weights and for other processes."""
    return max(1024, free_bytes // 2 // _BYTES_PER_TOKEN)


def is_out_of_memory(error: Exception) -> bool:
    # Only CUDA has its own exception type.
    wordings = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(wording in str(error) for wording in wordings)
    )


def _widen_residual_stream(model: Any) -> None:
    """Multiply in bf16 but add and normalize in fp32, which keeps scores steady from one batch to another."""
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.register_forward_hook(lambda _module, _inputs, output: output.float())
        elif "Norm" in type(module).__name__:
            module.float()


def _device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, is_present in present.items() if is_present))
    try:
        device = torch.device(name)
    except RuntimeError:
        raise SettingsError(f"unknown device {name!r}; use auto, cpu, cuda, cuda:N or mps") from None
    if not present.get(device.type) or (device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()):
        raise SettingsError(f"this machine has no usable {name} device; use --device auto or --device cpu")
    return device


def _is_fast_at_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
