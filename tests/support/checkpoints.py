"""Small checkpoints of the real architectures, with random weights, for backbones that cannot be downloaded."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests.support.transcripts import shop_traffic

_SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "initializer_range": 0.2}


def _save_tokenizer(folder):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    specials, alphabet = ["[PAD]", "[CLS]", "[SEP]", "<|endoftext|>"], pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=500, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(map(str, shop_traffic(30)), trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    names = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    fast = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_input_names=["input_ids", "attention_mask"], **names
    )
    fast.save_pretrained(folder)
    return len(fast)


def modernbert(folder):
    ids = {"pad_token_id": 0, "cls_token_id": 1, "bos_token_id": 1, "sep_token_id": 2, "eos_token_id": 2}
    config = transformers.ModernBertConfig(
        vocab_size=_save_tokenizer(folder), num_hidden_layers=4, local_attention=32, num_labels=2, **_SIZES, **ids
    )
    torch.manual_seed(0)
    transformers.ModernBertForTokenClassification(config).save_pretrained(folder)
    return str(folder)


def causal(folder, architecture):
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=_save_tokenizer(folder), num_hidden_layers=3, num_key_value_heads=2, **_SIZES
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)
