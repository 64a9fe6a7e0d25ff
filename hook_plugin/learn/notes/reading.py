"""A note's text as it may be stored and served."""

from hook_plugin.learn.notes.shelf import NoteFile
from hook_plugin.sources.notes.cutting import cut
from hook_plugin.sources.notes.text import read_text, visible
from hook_plugin.store.tombstones import Tombstones, piece_key


def servable_text(note: NoteFile, forgotten: Tombstones) -> str:
    """Every line keeps its number. What is in our own notes after a forget was written anew."""
    text = read_text(note.path)
    if forgotten.ids and not note.is_ours:
        text = cut(text, lambda _, piece: piece_key(note.name, piece) in forgotten.ids, True)
    return visible(text)
