"""Checkpoints for the benchmarks. Speed depends on a model's shape, and not on its weights."""

import torch
import transformers
from groundstream.profiles.profile import BACKBONES, load_profile
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

_SPECIALS = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
_IDS = {"pad_token_id": 0, "cls_token_id": 1, "bos_token_id": 1, "sep_token_id": 2, "eos_token_id": 2}
_CAUSAL = {
    "default": ("llama", 49152, 576, 1536, 30, 9, 3),
    "lettuce-qwen": ("qwen2", 151936, 896, 4864, 24, 14, 2),
}
_SIZES = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads".split()


def real_checkpoints(folder, profile):
    """The profile's own backbones. A plain encoder gets an untrained label layer, so `lettucedetect` can run it."""
    encoder, causal = BACKBONES[profile]["spans"], BACKBONES[profile]["attention"]
    for auto_class in (transformers.AutoModelForTokenClassification, transformers.AutoTokenizer):
        auto_class.from_pretrained(encoder.name, revision=encoder.revision).save_pretrained(folder / "encoder")
    return {"encoder": str(folder / "encoder"), "causal": causal.name, "revision": causal.revision, "profile": profile}


def random_checkpoints(folder, profile, texts):
    """The same shapes with nothing downloaded. The tokenizer is trained on `texts`."""
    tokenizer = _tokenizer(texts)
    architecture, *sizes = _CAUSAL[profile]
    configs = {
        "encoder": transformers.ModernBertConfig(num_labels=2, **_IDS),
        "causal": transformers.AutoConfig.for_model(
            architecture, tie_word_embeddings=True, **dict(zip(_SIZES, sizes, strict=True))
        ),
    }
    classes = {"encoder": transformers.AutoModelForTokenClassification, "causal": transformers.AutoModelForCausalLM}
    torch.manual_seed(0)
    for name, config in configs.items():
        classes[name].from_config(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    own = load_profile(profile)
    places = {"spans": folder / "encoder", "attention": folder / "causal"}
    backbones = {
        branch: backbone.model_copy(update={"name": str(places[branch]), "revision": None})
        if branch in places
        else backbone
        for branch, backbone in own.manifest.backbones.items()
    }
    own.changed(backbones=backbones).save(folder / "profile")
    return {name: str(folder / name) for name in (*configs, "profile")} | {"revision": None}


def _tokenizer(texts):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        # Small, or whole values would become single tokens.
        vocab_size=4000,
        special_tokens=list(_SPECIALS.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_input_names=["input_ids", "attention_mask"], **_SPECIALS
    )
