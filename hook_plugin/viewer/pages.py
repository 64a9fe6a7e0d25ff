"""The pages that read memory."""

from starlette.responses import Response

from hook_plugin.memory import browsing
from hook_plugin.memory.browsing import MOST_FOUND, Standing
from hook_plugin.recall.query import MAX_QUERY_CHARS
from hook_plugin.records import Cell, CellType, Topic
from hook_plugin.viewer.chart import Chart
from hook_plugin.viewer.prose import pattern_for_query, pattern_for_statements
from hook_plugin.viewer.visit import Visit


def front(visit: Visit) -> Response:
    """Started in a folder with no memory, the choice of projects is more use than its cells."""
    home = visit.site.home
    if not home.database(visit.project_id).exists() and browsing.projects(home, 1).total:
        return projects(visit)
    return cells(visit)


def projects(visit: Visit) -> Response:
    page = browsing.projects(visit.site.home, visit.page_number)
    return visit.show_without_memory("projects", page=page)


def cells(visit: Visit) -> Response:
    standing = next((each for each in Standing if each == visit.field("show")), Standing.CURRENT)
    kind = next((each for each in CellType if each == visit.field("type")), None)
    page = visit.browsing.cells(visit.page_number, standing, kind)
    return visit.show("cells", page=page, standing=standing, kind=kind)


def doubtful(visit: Visit) -> Response:
    page = visit.browsing.cells(visit.page_number, Standing.DOUBTFUL)
    return visit.show("doubtful", page=page)


def topics(visit: Visit) -> Response:
    page = visit.browsing.topics(visit.page_number)
    latest = {topic.id: visit.browsing.latest_in(topic) for topic in page.rows if not topic.text}
    return visit.show("topics", page=page, latest=latest)


def search(visit: Visit) -> Response:
    typed, history = visit.field("q")[:MAX_QUERY_CHARS], bool(visit.field("history"))
    query = visit.browsing.completed(typed)
    return visit.show(
        "search",
        typed=typed,
        query=query,
        history=history,
        page=visit.browsing.search(query, visit.page_number, history),
        most=MOST_FOUND,
        marked=pattern_for_query(query),
    )


def item(visit: Visit) -> Response:
    found = visit.browsing.item(visit.field("id"))
    if isinstance(found, Topic):
        page = visit.browsing.cells(visit.page_number, Standing.CURRENT, topic_id=found.id)
        return visit.show("topic", topic=found, page=page)
    why = visit.memory.show(found.id)
    if isinstance(why.item, Cell):
        marked = pattern_for_statements(said.text for said in why.evidence)
        topic = visit.browsing.topic_of(why.item)
        return visit.show("cell", cell=why.item, why=why, topic=topic, marked=marked)
    return visit.show("passage", passage=why.item, cells=visit.browsing.learned_from(found))


def brief(visit: Visit) -> Response:
    composed, workspace = visit.memory.brief(), visit.workspace
    target = workspace.memory_file().target()
    return visit.show("brief", text=composed.text, budget=workspace.budget, target=target)


def injections(visit: Visit) -> Response:
    return visit.show("injections", page=visit.browsing.injections(visit.page_number))


def spending(visit: Visit) -> Response:
    accounts = visit.browsing.spending()
    charts = [(each, Chart(each.days, each.status["daily_tokens"])) for each in accounts]
    return visit.show("spending", charts=charts, cap=visit.workspace.config["llm.daily_tokens"])
