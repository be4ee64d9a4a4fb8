"""Sampling from a Hugging Face causal language model, with no padding and no repeated work."""

from collections.abc import Sequence

import torch

from promptaste import seeds
from promptaste.lm import devices, hub
from promptaste.schemas.errors import PromptasteError

TOP_K = 50
SENTENCE_ENDS = (".", "!", "?")


class CausalLM:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.tokenizer = hub.pretrained("AutoTokenizer", name)
        self.model = hub.language_model("AutoModelForCausalLM", name, device, devices.fastest_dtype(device))
        self.pieces: list[str] = self.tokenizer.batch_decode([[i] for i in range(len(self.tokenizer))])
        self.special = set(self.tokenizer.all_special_ids)

    def prompt(self, request: str, answer: str, chat: bool) -> list[int]:
        """The tokens of a request and of the start of its answer: with `chat`, in the model's template if any."""
        if not (chat and self.tokenizer.chat_template):
            return self.tokenizer.encode(request + answer)
        turn = [{"role": "user", "content": request.strip()}]
        asked = self.tokenizer.apply_chat_template(
            turn, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self.tokenizer.encode(asked + answer, add_special_tokens=False)

    def continuations(
        self, prompt: Sequence[int], openings: Sequence[str], tokens: int, temperature: float, seed: int
    ) -> list[str]:
        """Continue `prompt + opening` for each opening, up to a closing quote or the first full stop past `tokens`.

        The prompt is read once for the whole batch. Openings are fed a token at a time in place of samples, so all
        rows have one length. A batch that does not fit is halved.
        """

        def run(part: Sequence[int]) -> list[str]:
            # With one seed, the halves would continue the same opening alike.
            own_seed = seeds.derive(seed, part[0]) if part[0] else seed
            return self._sample(prompt, [openings[i] for i in part], tokens, temperature, own_seed)

        return [text for _, texts in devices.within_memory(run, range(len(openings))) for text in texts]

    @torch.inference_mode()
    def _sample(
        self, prompt: Sequence[int], openings: Sequence[str], tokens: int, temperature: float, seed: int
    ) -> list[str]:
        generator = torch.Generator().manual_seed(seed)
        rows = [self.tokenizer.encode(opening, add_special_tokens=False) for opening in openings]
        output = self.model(torch.tensor([prompt], device=self.device), use_cache=True)
        cache, active = getattr(output, "cache", None), list(range(len(rows)))
        # Beam search needs `reorder_cache`, so attention, state-space and hybrid models all have it.
        if cache is None or not hasattr(cache, "reorder_cache"):
            raise PromptasteError(
                f"The model {self.name!r} cannot draft: it keeps no cache that a batch can share. "
                "Choose another, or serve it and name the server as [writer]."
            )
        cache.reorder_cache(torch.zeros(len(rows), dtype=torch.long, device=self.device))
        logits = output.logits[:, -1].expand(len(rows), -1)
        finished: set[int] = set()
        for step in range(tokens + 30):
            values, ids = (t.cpu() for t in logits[:, : len(self.pieces)].float().topk(TOP_K))
            drawn = ids.gather(1, torch.multinomial((values / temperature).softmax(-1), 1, generator=generator))
            for row, token in zip(active, drawn[:, 0].tolist()):
                if row not in finished and len(rows[row]) == step:
                    rows[row].append(token)
                    if self._stops(token, step >= tokens):
                        finished.add(row)
            going = [i for i, row in enumerate(active) if row not in finished]
            if not going:
                break
            # Copying the cache for every finished row costs more than it saves.
            if len(going) < 0.93 * len(active):
                cache.reorder_cache(torch.tensor(going, device=self.device))
                active = [active[i] for i in going]
            fed = torch.tensor([[rows[row][min(step, len(rows[row]) - 1)]] for row in active], device=self.device)
            logits = self.model(fed, cache=cache, use_cache=True).logits[:, -1]
        texts = self.tokenizer.batch_decode(rows, skip_special_tokens=True)
        return [text.partition('"')[0].partition("\n")[0].strip() for text in texts]

    def _stops(self, token: int, long_enough: bool) -> bool:
        piece = self.pieces[token]
        return token in self.special or '"' in piece or "\n" in piece or (long_enough and piece.endswith(SENTENCE_ENDS))
