"""Converts a sentence-transformers model to int8 ONNX. Imports torch, so only the child may."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils.logging import disable_progress_bar

from claude_mem.core.errors import ModelError
from claude_mem.embedding.calibration import PROBES
from claude_mem.embedding.encoder import unit_rows
from claude_mem.embedding.manifest import (
    GRAPH_FILE,
    MAX_TOKENS,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    Manifest,
)
from claude_mem.embedding.onnx_encoder import OnnxEncoder

LEAST_AGREEMENT = 0.985
COMPUTE_IN_INT8 = 4
# Several lengths and scripts, so that a shape frozen into the graph cannot pass.
CHECK_TEXTS = (
    "ok",
    "Retries back off exponentially and stop after the fifth attempt.",
    "发布之前要先在预发环境验证数据库迁移。",
    "Call load_settings() from src/app/boot.py before the first request. " * 6,
    "When the queue is full, the oldest job is dropped and an alert is raised. " * 12,
)


def load_original(folder: Path) -> SentenceTransformer:
    disable_progress_bar()
    model: SentenceTransformer = SentenceTransformer(
        str(folder),
        device="cpu",
        local_files_only=True,
        model_kwargs={"dtype": torch.float32, "attn_implementation": "eager"},
    )
    model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    return model.eval()


def _describe(model: SentenceTransformer, identity: str) -> Manifest:
    prompts = model.prompts
    default = prompts.get(model.default_prompt_name or "") or ""
    return Manifest(
        identity=identity,
        max_tokens=model.max_seq_length or MAX_TOKENS,
        prefixes={
            "query": prompts.get("query") or default,
            "document": prompts.get("document") or prompts.get("passage") or default,
        },
        lowercase=bool(getattr(model[0], "do_lower_case", False)),
    )


def convert(source: Path, identity: str, folder: Path) -> None:
    """Fill `folder` with a graph that agrees with the model in `source`, or raise."""
    model = load_original(source)
    try:
        _convert(model, _describe(model, identity), folder)
    except (OSError, MemoryError):
        raise  # The machine's fault, not the model's.
    except Exception as error:  # Exporters fail in any way they like.
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise ModelError(
            f"it cannot be converted to ONNX ({cause}), but an embeddings URL could serve it"
        ) from error


def _convert(model: SentenceTransformer, manifest: Manifest, folder: Path) -> None:
    texts = [*CHECK_TEXTS, *(text for pair in PROBES for text in pair)]
    expected = unit_rows(model.encode(texts, prompt=manifest.prefixes["document"]))
    model.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    _quantize(_export(model), graph := folder / GRAPH_FILE)
    onnx.save(onnx.load(graph), graph, save_as_external_data=True, location=WEIGHTS_FILE)
    shutil.copymode(graph, folder / WEIGHTS_FILE)
    found = OnnxEncoder(folder, manifest).encode(texts, "document")
    agreement = float(np.min(np.sum(expected * found, axis=1)))
    if not agreement >= LEAST_AGREEMENT:
        raise ModelError(f"the result agrees with the original only to {agreement:.3f}")
    manifest.write(folder)


class _WholePipeline(torch.nn.Module):  # type: ignore[misc]
    """Pooling and any dense layers go into the graph, so serving knows nothing about them."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        features = self.model({"input_ids": tokens, "attention_mask": mask})
        embedding: torch.Tensor = features["sentence_embedding"]
        return embedding


def _export(model: SentenceTransformer) -> onnx.ModelProto:
    sample = model.tokenizer(list(CHECK_TEXTS[:3]), padding=True, return_tensors="pt")
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    program = torch.onnx.export(
        _WholePipeline(model).eval(),
        (sample["input_ids"], sample["attention_mask"]),
        input_names=["tokens", "mask"],
        dynamic_shapes=(axes, axes),
        dynamo=True,
        verbose=False,
    )
    if program is None:
        raise ModelError("the exporter returned no graph")
    graph: onnx.ModelProto = program.model_proto
    # The exporter's shape notes contradict those that the quantiser infers.
    del graph.graph.value_info[:]
    return graph


def _quantize(model: onnx.ModelProto, destination: Path) -> None:
    """In small blocks. One scale for a whole batch would make a vector depend on its neighbours."""
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.quantization.matmul_nbits_quantizer import (
        DefaultWeightOnlyQuantConfig,
        MatMulNBitsQuantizer,
    )

    blocks = DefaultWeightOnlyQuantConfig(
        bits=8, block_size=64, is_symmetric=True, accuracy_level=COMPUTE_IN_INT8
    )
    products = MatMulNBitsQuantizer(model, bits=8, algo_config=blocks)
    products.process()
    quantize_dynamic(
        products.model.model,
        destination,
        op_types_to_quantize=["Gather"],  # The table of tokens.
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
