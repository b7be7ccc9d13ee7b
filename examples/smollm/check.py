"""Checks `generate` against the tokenizers and transformers libraries. The module must be f32."""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import torch
import transformers
from smollm import MODEL
from tokenizers import Tokenizer

REPLY_TOKENS = 100
PROMPTS = [
    "What is the capital of France?",
    "Write a C function that reverses a string.",
    "Translate into English: « Où est la bibliothèque ? » 图书馆在哪里 🙂",
    "Summarise this list.\n" + "".join(f"Room {i} has {i * i % 17} chairs.\n" for i in range(30)),
]
# Random texts are made of these, to reach every rule of the pattern and bytes that have no token.
PIECES = [
    *("'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'", "the", "The", "ing", "aaaaa"),
    *("0", "1984", "3.14", "...", "--", "{}", "\\", "<|im_end"),
    *("é", "e\u0301", "ß", "язык", "語", "한글", "عربى", "हिन्दी", "²", "½", "Ⅷ", "٣", "€", "🙂"),
    *" \t\n\r\x0b\x04\x1c\x7f\x85\xa0\u2003\u2028\u200b\u3000\U00040000\U0010ffff",
    *(" ", " ", "   ", "\n\n"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "generate", "module", "tokenizer":
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    # Only for the template: it leaves out the rule for digits in the publisher's tokenizer.json.
    template = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer = Tokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def agrees(text: str, limit: int) -> bool:
        command = [options.generate.resolve(), "-i", f"-n{limit}", "--"]
        command += [options.module, options.tokenizer, text]
        lines = subprocess.check_output(command, text=True).splitlines()
        prompt, reply = ([int(token) for token in line.split()] for line in lines)
        chat = [{"role": "user", "content": text}]
        filled = template.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        ids = torch.tensor([tokenizer.encode(filled).ids])
        if limit:
            mask = torch.ones_like(ids)
            ids = model.generate(ids, attention_mask=mask, max_new_tokens=limit, do_sample=False)
        ending = [template.eos_token_id] if len(reply) < limit else []
        same: bool = ids[0].tolist() == prompt + reply + ending
        print("same" if same else "DIFFERENT", f"{len(prompt)} + {len(reply)} tokens: {text!a:.60}")
        return same

    choose = random.Random(0).choices
    texts = ["", Path(__file__).read_text(), *("".join(choose(PIECES, k=600)) for _ in range(8))]
    verdicts = [agrees(text, 0) for text in texts] + [agrees(p, REPLY_TOKENS) for p in PROMPTS]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
