"""What must be served ahead of an item, so that nothing replaced is taken for current."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from hook_plugin.records import Cell, Item
from hook_plugin.store.store import Store

# Each step goes forward in time, so this only bounds the work.
_MAX_DEPTH = 4


def labelled(stores: Sequence[Store], item: Item) -> Item:
    """A passage names what retired a statement in it or makes it doubtful, as a cell does."""
    cells = [cell for _, cell in _cells_of(stores, item)]
    successor = next(filter(None, (_successor_for(item, cell) for cell in cells)), None)
    doubt = next(filter(None, (cell.doubt for cell in cells)), None)
    return replace(item, successor=successor, doubt=doubt)


def disowned(stores: Sequence[Store], passage: Item) -> list[Cell]:
    """Its cells that were retired with nothing current in their place."""
    return [
        cell
        for store, cell in _cells_of(stores, passage)
        if isinstance(last := [cell, *chain_from(store, cell)][-1], Cell) and last.is_retired
    ]


def newer_than(
    stores: Sequence[Store], item: Item, relevant: Container[str], depth: int = _MAX_DEPTH
) -> list[Item]:
    """What replaced it, and what may have if that is `relevant` too, newest first.

    For another branch's, what holds here instead. `stores` are its own and the global one.
    """
    found: dict[str, Item] = {}
    own = [] if isinstance(item, Cell) else [(stores[0], replace(item, successor=None))]
    for store, said in [*_cells_of(stores, item), *own] if depth else ():
        if said.elsewhere:
            found |= {cell.id: cell for cell in store.cells.in_place_of(said.id)}
        successor = _successor_for(item, said)
        doubts = [] if successor else store.supersession.doubts_about(said)
        later_ids = [successor] if successor else [at for at in doubts if at in relevant]
        for later in filter(None, map(store.item, later_ids)):
            if later.elsewhere and not item.elsewhere:
                continue
            last = labelled(stores, [later, *chain_from(store, later)][-1])
            found |= {
                each.id: each for each in (*newer_than(stores, last, relevant, depth - 1), last)
            }
    return list(found.values())


def chain_from(store: Store, item: Item) -> Iterator[Item]:
    """Its successor, that one's, and so on."""
    seen = {item.id}
    while isinstance(item, Cell) and item.is_retired:
        successor = store.item(item.successor or "")
        if successor is None or successor.id in seen:
            return
        seen.add(successor.id)
        yield (item := successor)


def history_of(store: Store, cell: Cell) -> list[Item]:
    """All that it replaced, itself, and all that replaced it, oldest first. Empty if alone."""
    earlier = [cell]
    for each in earlier:
        earlier += store.cells.replaced_by(each.id)
    chain = [*sorted(earlier, key=lambda each: each.said_at), *chain_from(store, cell)]
    return chain if len(chain) > 1 else []


def _successor_for(item: Item, said: Item) -> str | None:
    """A corrected cell takes the place of the passages that have its former wording."""
    corrected_at = said.corrected_at if isinstance(said, Cell) and item.kind == "passage" else None
    return said.successor or (said.id if item.said_at < (corrected_at or "") else None)


def _cells_of(stores: Sequence[Store], item: Item) -> list[tuple[Store, Cell]]:
    if isinstance(item, Cell):
        return [(store, item) for store in stores if store.project.root == item.project]
    return [(store, cell) for store in stores for cell in store.cells.in_passage(item.id)]
