"""Things to know, for the tests of more than one surface."""

from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import CellType, Said, Source, Speaker, Statement, content_id

PORTS = [
    f"{name} listens on port {8000 + at}."
    for at, name in enumerate(["Billing", "Search", "Mail", "Admin", "Metrics", "Uploads"])
]
ASKED = (
    "Wishlist alerts flood customers when a book's price drops. Fix the wishlist alert throttle."
)
RULE = "Invoices are exported as Parquet, because the warehouse loader rejects CSV."
ABOUT_THE_RULE = "Add the tax column to the invoices that are exported for the warehouse loader."


def file_under(machine, topic, texts, salience=0.9):
    """As an LLM would, which is the quick way to many cells of one topic."""
    with Workspace.at(machine.home, machine.repo) as workspace:
        store = workspace.store_to_write(workspace.place.project)
        with store.transaction():
            for text in texts:
                own = content_id(text)
                statement = Statement(text, CellType.FACT, Speaker.USER, salience)
                said = Said(own, own, "2026-03-02T09:00:00Z", Source(), statement)
                store.evidence.put(said, may_repeat=False)
                topic_id = store.topics.keyed(topic) or store.topics.start(topic, topic, True, own)
                store.topics.add(store.supersession.cell_of(own), topic_id)


def settle_alerts(machine, name="alerts", **options):
    chat = machine.conversation(name, **options)
    chat.user("Customers get a wishlist alert for every tiny price drop. Can you throttle them?")
    chat.assistant("I set the throttle to one wishlist alert every 6 hours for each customer.")
    chat.user("No, that is still a flood for anyone with a long wishlist.")
    chat.assistant("Understood. How long should the gap between two alerts be?")
    chat.user("Nine days.")
    chat.assistant(
        "A customer now gets at most one wishlist alert in 9 days, since the mail provider "
        "marks more frequent price mails as spam. The queue holds 2**16 alerts."
    )
    chat.user("Update the copyright year in the footer.").assistant("The footer says 2026 now.")
    machine.index(chat)
    return chat
