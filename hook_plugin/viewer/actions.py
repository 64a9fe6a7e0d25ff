"""The forms that change memory. Each leads on to a page, so that reloading repeats nothing."""

from collections.abc import Iterator
from pathlib import Path

from starlette.responses import Response

from hook_plugin.display import tilde
from hook_plugin.errors import HookmemError
from hook_plugin.memory.forgetting.choosing import for_items
from hook_plugin.memory.forgetting.erasing import Outcome, carry_out
from hook_plugin.memory.forgetting.plan import Plan
from hook_plugin.records import Cell, Item, content_id
from hook_plugin.viewer.visit import Notice, Visit


def ask_for_edit(visit: Visit) -> Response:
    cell = _cell(visit)
    return visit.show("edit", cell=cell, text=cell.text, kind=cell.type, problem="")


def edit(visit: Visit) -> Response:
    before, text, kind = _cell(visit), visit.field("text"), visit.field("type")
    try:
        cell = visit.memory.edit(before.id, text, type=kind or None)
    except HookmemError as error:  # what was typed must not be lost
        return visit.show("edit", 400, cell=before, text=text, kind=kind, problem=str(error))
    if (cell.text, cell.type) == (before.text, before.type):
        return _done(visit, cell, "Nothing was changed.")
    if (source := before.source).lines and cell.text != before.text:
        where = f"`{tilde(source.path or '')}`, line {source.lines[0]}"
        return _done(visit, cell, f"Saved. The note still has the old words: {where}.")
    return _done(visit, cell, "Saved.")


def pin(visit: Visit) -> Response:
    return _done(visit, visit.memory.pin(_cell(visit).id), "Pinned to the top of the brief.")


def unpin(visit: Visit) -> Response:
    return _done(visit, visit.memory.pin(_cell(visit).id, False), "Unpinned.")


def retire(visit: Visit) -> Response:
    cell = visit.memory.retire(_cell(visit).id)
    return _done(visit, cell, "Retired. It stays in the history, and can be restored.")


def restore(visit: Visit) -> Response:
    return _done(visit, visit.memory.restore(_cell(visit).id), "It is current again.")


def share(visit: Visit) -> Response:
    item = visit.browsing.item(visit.field("id"))
    path = visit.memory.share(item.id)
    checkout = visit.workspace.place.checkout
    is_ignored = bool(checkout and checkout.ignored(path))
    step = "git ignores it, so add it with `git add -f`" if is_ignored else "Review and commit it"
    return _done(visit, item, f"Written to `{tilde(path)}`. {step}, and teammates get it on pull.")


def ask_to_forget(visit: Visit) -> Response:
    item = visit.browsing.item(visit.field("id"))
    return _show_plan(visit, item, for_items(visit.workspace, [item.id]), has_changed=False)


def forget(visit: Visit) -> Response:
    item = visit.browsing.item(visit.field("id"))
    plan = for_items(visit.workspace, [item.id])
    if visit.field("plan") != _digest(plan):  # consent was given to what was shown
        return _show_plan(visit, item, plan, has_changed=True)
    return visit.redirect("/cells", *_notices_of(carry_out(visit.workspace, plan)))


def _cell(visit: Visit) -> Cell:
    item = visit.browsing.item(visit.field("id"))
    if not isinstance(item, Cell):
        raise HookmemError(f"{item.short_id} is a {item.kind}. Only a cell can be changed.")
    return item


def _done(visit: Visit, item: Item, text: str) -> Response:
    if visit.field("from") == "doubtful":
        return visit.redirect("/doubtful", Notice(text, [item.id]), page=visit.page_number)
    return visit.redirect(f"/item/{item.id}", Notice(text))


def _show_plan(visit: Visit, item: Item, plan: Plan, has_changed: bool) -> Response:
    ours = [shelf.ours for shelf in visit.workspace.shelves()]
    return visit.show(
        "forget",
        409 if has_changed else 200,
        item=item,
        plan=plan,
        lost=plan.lost_sentences,
        not_ours=[at for at in plan.note_pieces if not any(each.holds(Path(at)) for each in ours)],
        digest=_digest(plan),
        changed=has_changed,
    )


def _digest(plan: Plan) -> str:
    ids = sorted([*(item.id for item in (*plan.cells, *plan.passages)), *plan.trimmed])
    return content_id(*ids, repr(sorted(plan.note_pieces.items())))


def _notices_of(outcome: Outcome) -> Iterator[Notice]:
    yield Notice("Forgotten.")
    for path in outcome.still_in:
        yield Notice(f"`{tilde(path)}` was not changed, and still has the words.")
    if outcome.still_said:
        yield Notice("These say it too, and were left:", outcome.still_said)
    if outcome.still_retired:
        yield Notice("What it replaced stays retired:", outcome.still_retired)
