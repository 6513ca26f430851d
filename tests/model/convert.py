"""Turn a SmolLM2 model into the GGUF file that llama.cpp reads: `convert.py FOLDER TARGET`.

conda-forge's llama.cpp comes without a converter, and the one in its sources needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy

ARCHITECTURE = gguf.MODEL_ARCH.LLAMA
STORED_AS = gguf.GGMLQuantizationType.Q8_0


def convert(folder, target):
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    add_sizes(writer, config)
    add_tokenizer(writer, config, folder)
    add_weights(writer, config, folder / "model.safetensors")

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read_json(file):
    return json.loads(file.read_bytes())


def add_sizes(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config, folder):
    tokenizer = read_json(folder / "tokenizer.json")
    id_by_token = tokenizer["model"]["vocab"]
    tokens = sorted(id_by_token, key=id_by_token.get)
    special = {added["content"] for added in tokenizer["added_tokens"]}

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)  # the chat template writes it
    writer.add_chat_template(read_json(folder / "tokenizer_config.json")["chat_template"])


def add_weights(writer, config, file):
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    for name, weights in read_tensors(file):
        if name.endswith("q_proj.weight"):
            weights = with_halves_interleaved(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = with_halves_interleaved(weights, config["num_key_value_heads"])

        new_name = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(new_name, weights)  # llama.cpp wants the norms unquantised
        else:
            writer.add_tensor(new_name, gguf.quantize(weights, STORED_AS), raw_dtype=STORED_AS)


def read_tensors(file):
    """Each name with its 32-bit floats. The safetensors package cannot give BF16 to NumPy."""
    data = memoryview(file.read_bytes())
    header_end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(bytes(data[8:header_end]))
    header.pop("__metadata__", None)

    body = data[header_end:]
    for name, entry in header.items():
        assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}"
        start, end = entry["data_offsets"]
        # A BF16 number is the upper half of a 32-bit float.
        upper_halves = numpy.frombuffer(body[start:end], dtype="<u2")
        floats = (upper_halves.astype(numpy.uint32) << 16).view(numpy.float32)
        yield name, floats.reshape(entry["shape"])


def with_halves_interleaved(weights, heads):
    """llama.cpp rotates neighbouring rows together. Here such a pair is half a head apart."""
    columns = weights.shape[1]
    by_half = weights.reshape(heads, 2, -1, columns)
    return by_half.swapaxes(1, 2).reshape(weights.shape)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
