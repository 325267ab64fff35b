"""Run by scripts/local-model. The model is far too small to diagnose: only the format is tried."""

import json
import subprocess
import sys
from pathlib import Path

import gguf
import httpx
import numpy as np
from huggingface_hub import hf_hub_download

from tests.support.engine import Engine, eventually
from tests.support.sshd import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTROL_TOKENS = 17
REPORT = "ERROR nginx.service has stopped"

# This model calls a tool only by imitation, so the template shows it two calls.
TEMPLATE = """\
{% for m in messages %}{% if m.role == "system" %}<|im_start|>system
{{ m.content }}<|im_end|>
{% endif %}{% endfor %}{% if tools %}<|im_start|>system
Tools: {{ tools | tojson }}<|im_end|>
{% for name in ["cron", "redis"] %}<|im_start|>user
{"report":"ERROR {{ name }}.service has stopped"}<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "restart_service", "arguments": {"hypothesis": "It crashed.", "service": "{{ name }}"}}
</tool_call><|im_end|>
{% endfor %}{% endif %}{% for m in messages if m.role != "system" %}<|im_start|>{{ m.role }}
{{ m.content or '' }}{% for c in m.tool_calls or [] %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def convert(folder: Path, target: Path):
    for name in "config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors":
        hf_hub_download(MODEL, name, local_dir=folder)
    config = json.loads((folder / "config.json").read_text())
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = [gguf.TokenType.CONTROL] * CONTROL_TOKENS
    writer.add_token_types(kinds + [gguf.TokenType.NORMAL] * (len(vocabulary) - len(kinds)))
    for name, tensor in tensors(folder / "model.safetensors", config):
        writer.add_tensor(name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def tensors(file: Path, config: dict):
    raw = file.read_bytes()
    body = 8 + int.from_bytes(raw[:8], "little")
    index = json.loads(raw[8:body])
    index.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, entry in index.items():
        start, end = entry["data_offsets"]
        bfloat16 = np.frombuffer(raw[body + start : body + end], "<u2")
        tensor = (bfloat16.astype("<u4") << 16).view("<f4").reshape(entry["shape"])
        if heads := rotary.get(name.split(".")[-2]):
            halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        yield names.get_name(name, (".weight",)), tensor.astype("f2") if tensor.ndim > 1 else tensor


def is_ready(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def ask(url: str) -> bool:
    """Whether a call of a tool came through as a proposal."""
    groq = {"base_url": f"{url}/v1", "model": "smol", "timeout_seconds": 200}
    with Engine(groq=groq) as engine:
        counsel = engine.json("diagnose", REPORT)["counsel"]
    print(json.dumps(counsel, indent=2))
    return counsel["proposal"] is not None


def main(folder: Path) -> bool:
    model, template, port = folder / "smol.gguf", folder / "tools.jinja", free_port()
    if not model.exists():
        convert(folder / "smol", model)
    template.write_text(TEMPLATE)
    url = f"http://127.0.0.1:{port}"
    argv = [
        *(folder / "env/bin/llama-server", "-m", model, "--alias", "smol", "--offline", "--no-ui"),
        *("--host", "127.0.0.1", "--port", str(port), "-t", "1", "-c", "4096", "-np", "1"),
        *("--jinja", "--chat-template-file", template),
    ]
    with (folder / "server.log").open("w") as log, subprocess.Popen(argv, stderr=log) as server:
        try:
            eventually(lambda: server.poll() is not None or is_ready(url), seconds=120)
            if server.poll() is not None:
                sys.exit(f"llama-server did not start: see {log.name}")
            return ask(url)
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else "No call of a tool came through.")
