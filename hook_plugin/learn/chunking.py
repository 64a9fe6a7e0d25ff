"""Cut text into pieces that fit an embedding model's window."""

from collections.abc import Sequence


def chunk_spans(
    tokens: Sequence[tuple[int, int]], size: int, overlap: int
) -> list[tuple[int, int]]:
    """Character ranges of at most `size` tokens that together hold every token.

    Neighbours share up to `overlap` tokens, and never more than half a chunk.
    """
    overlap = min(overlap, size // 2)
    spans = []
    first = 0
    while first < len(tokens):
        end = _word_start(tokens, first + size, after=first + overlap)
        spans.append((tokens[first][0], tokens[end - 1][1]))
        if end == len(tokens):
            break
        first = next(
            (at for at in range(end - overlap, end) if _starts_a_word(tokens, at)),
            end,
        )
    return spans


def _word_start(tokens: Sequence[tuple[int, int]], at: int, after: int) -> int:
    """The nearest cut at or before `at` that splits no word, if there is one past `after`."""
    if at >= len(tokens):
        return len(tokens)
    return next((cut for cut in range(at, after, -1) if _starts_a_word(tokens, cut)), at)


def _starts_a_word(tokens: Sequence[tuple[int, int]], at: int) -> bool:
    return tokens[at][0] > tokens[at - 1][1]
