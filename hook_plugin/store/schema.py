"""The schemas, as ordered migrations. Never change a released one: append another."""

PROJECT_MIGRATIONS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

    -- Transcripts that began in this project, and the exchanges of each that still stand.
    CREATE TABLE transcripts (
        number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, cursor TEXT NOT NULL
    );
    CREATE TABLE thread (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        transcript INTEGER NOT NULL, project TEXT NOT NULL, passage TEXT NOT NULL
    );
    CREATE INDEX thread_by_transcript ON thread (transcript);
    -- The records that a prompt came after. A second prompt after one of them is a rewind.
    CREATE TABLE branch_points (
        transcript INTEGER NOT NULL, record TEXT NOT NULL, position INTEGER NOT NULL,
        PRIMARY KEY (transcript, record)
    ) WITHOUT ROWID;

    CREATE TABLE passages (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, parent TEXT, said_at TEXT NOT NULL,
        kind TEXT NOT NULL, path TEXT, session TEXT, branch TEXT, commit_id TEXT,
        steps TEXT NOT NULL, files TEXT NOT NULL, fingerprint TEXT,
        withdrawn INTEGER NOT NULL DEFAULT 0,
        -- Which extractor made `subject` and `findings`. Empty while they are out of date.
        judged_by TEXT NOT NULL DEFAULT '', subject TEXT NOT NULL DEFAULT '', findings TEXT
    );
    CREATE INDEX passages_by_parent ON passages (parent);
    CREATE INDEX passages_by_session ON passages (session, said_at);
    CREATE INDEX passages_by_fingerprint ON passages (fingerprint);
    CREATE INDEX passages_by_judge ON passages (judged_by);
    CREATE TABLE conversations (session TEXT PRIMARY KEY, last_at TEXT NOT NULL);
    CREATE INDEX conversations_by_time ON conversations (last_at);

    -- Evidence that was taken back. Any other unknown id in a section came from another store.
    CREATE TABLE withdrawn_evidence (id TEXT PRIMARY KEY) WITHOUT ROWID;

    -- A row for each time that a statement was made. A cell is derived from its evidence.
    CREATE TABLE evidence (
        id TEXT PRIMARY KEY, cell INTEGER NOT NULL, passage TEXT NOT NULL,
        text TEXT NOT NULL, type TEXT NOT NULL, said_by TEXT NOT NULL, salience REAL NOT NULL,
        said_at TEXT NOT NULL, source TEXT NOT NULL, fullness INTEGER NOT NULL
    );
    CREATE INDEX evidence_by_cell ON evidence (cell);
    CREATE INDEX evidence_by_passage ON evidence (passage);
    CREATE TABLE cells (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
        text TEXT NOT NULL, type TEXT NOT NULL, said_by TEXT NOT NULL, salience REAL NOT NULL,
        said_at TEXT NOT NULL, source TEXT NOT NULL, repeats INTEGER NOT NULL,
        pinned INTEGER NOT NULL DEFAULT 0, status TEXT NOT NULL DEFAULT 'current',
        successor TEXT, topic TEXT
    );
    CREATE INDEX cells_by_time ON cells (said_at);
    CREATE INDEX cells_by_weight ON cells (pinned, salience + 0.1 * min(repeats, 5), said_at);
    -- What people did to a cell, in order. Tied to evidence, so that it follows the statement.
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY, evidence TEXT NOT NULL, made_at TEXT NOT NULL,
        field TEXT NOT NULL, value
    );
    CREATE INDEX changes_by_evidence ON changes (evidence);

    -- From here on, everything can be rebuilt from the tables above.
    CREATE TABLE items (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        text TEXT NOT NULL, embedded INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX items_to_embed ON items (embedded, kind);
    CREATE VIRTUAL TABLE item_words
        USING fts5 (words, tokenize = 'porter unicode61 remove_diacritics 2');
    -- The content words of each cell, to find the one that a new statement repeats.
    CREATE VIRTUAL TABLE cell_gists USING fts5 (words);
    CREATE TABLE chunks (
        number INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER NOT NULL,
        start INTEGER NOT NULL, end INTEGER NOT NULL, hash TEXT NOT NULL
    );
    CREATE INDEX chunks_by_item ON chunks (item);
    CREATE INDEX chunks_by_hash ON chunks (hash);
    CREATE TABLE embeddings (
        model TEXT NOT NULL, hash TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (model, hash)
    );
    -- Vectors still to be deleted: only a connection that has loaded sqlite-vec can do it.
    CREATE TABLE dropped_chunks (number INTEGER PRIMARY KEY, hash TEXT NOT NULL);
    CREATE TRIGGER item_dropped AFTER DELETE ON items BEGIN
        INSERT INTO dropped_chunks SELECT number, hash FROM chunks WHERE item = old.number;
        DELETE FROM chunks WHERE item = old.number;
    END;
    """,
    """
    -- The choice of LLM that may be shown this passage, and what an LLM has made of it.
    ALTER TABLE passages ADD COLUMN cleared_for INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE passages ADD COLUMN awaits_llm INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE passages ADD COLUMN extraction TEXT;
    ALTER TABLE passages ADD COLUMN llm_problem TEXT;
    CREATE INDEX passages_for_llm ON passages (cleared_for, path) WHERE awaits_llm;
    -- Set where the statements are still to be checked for conflicts. They are not judged again,
    -- since another classifier might drop one.
    ALTER TABLE passages ADD COLUMN uncompared INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX passages_to_compare ON passages (number) WHERE uncompared;
    UPDATE passages SET awaits_llm = NOT withdrawn, uncompared = findings NOT NULL;
    ALTER TABLE evidence ADD COLUMN by_llm INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE evidence ADD COLUMN reworded INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE evidence ADD COLUMN topic_hint TEXT NOT NULL DEFAULT '';

    -- Two pieces of evidence that cannot both hold, or if not `sure` may not. Dates settle it.
    -- One that is not sure may name a passage.
    CREATE TABLE conflicts (
        one TEXT NOT NULL, other TEXT NOT NULL, sure INTEGER NOT NULL, PRIMARY KEY (one, other)
    ) WITHOUT ROWID;
    -- A passage that reports a task as finished.
    CREATE TABLE completions (
        evidence TEXT NOT NULL, passage TEXT NOT NULL, PRIMARY KEY (evidence, passage)
    ) WITHOUT ROWID;
    CREATE INDEX completions_by_passage ON completions (passage);
    CREATE INDEX cells_by_successor ON cells (successor) WHERE successor NOT NULL;
    CREATE INDEX tasks ON cells (said_at) WHERE type = 'task';

    CREATE TABLE topics (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE,
        named_by_llm INTEGER NOT NULL, summary TEXT NOT NULL DEFAULT '',
        due INTEGER NOT NULL DEFAULT 0, awaits_llm INTEGER NOT NULL DEFAULT 0,
        -- The mean of its cells' vectors, and the model that made them. Null while out of date.
        centre BLOB, centre_model TEXT
    );
    ALTER TABLE cells ADD COLUMN summarised INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX cells_by_topic ON cells (topic, status);
    """,
    """
    -- A note as it was last read. One that was skipped has a problem and no digest.
    CREATE TABLE notes (
        path TEXT PRIMARY KEY, name TEXT NOT NULL, stamp TEXT NOT NULL, digest TEXT NOT NULL,
        problem TEXT
    ) WITHOUT ROWID;
    -- For a chunk of a note: where it stands, and the sentences that may become cells.
    ALTER TABLE passages ADD COLUMN lines TEXT;
    ALTER TABLE passages ADD COLUMN candidates TEXT;
    CREATE INDEX passages_by_note ON passages (path) WHERE kind = 'file';
    -- Some or all of its words were forgotten. Its remaining evidence stays as it is.
    ALTER TABLE passages ADD COLUMN sealed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE evidence ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE evidence ADD COLUMN corrects INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE cells ADD COLUMN corrected_at TEXT;
    DROP INDEX cells_by_weight;
    CREATE INDEX cells_by_weight
        ON cells (source ->> 'kind', salience + 0.1 * min(repeats, 5), said_at);
    CREATE INDEX cells_by_origin ON cells (source ->> 'kind', said_at);
    CREATE INDEX pinned_cells ON cells (pinned) WHERE pinned = 1;
    """,
    """
    -- Each clone's branches as last seen. `store/branches.py` explains the columns.
    CREATE TABLE branches (
        clone TEXT NOT NULL, name TEXT NOT NULL, tip TEXT NOT NULL, state TEXT NOT NULL,
        is_gone INTEGER NOT NULL, patches TEXT NOT NULL, files TEXT NOT NULL,
        merged_tip TEXT NOT NULL, merged_until TEXT NOT NULL, UNIQUE (clone, name)
    );
    -- The commits that were read on each. Copies of one change share a passage, if it has any.
    CREATE TABLE commits (
        clone TEXT NOT NULL, branch TEXT NOT NULL, id TEXT NOT NULL, patch TEXT NOT NULL,
        passage TEXT NOT NULL, merged INTEGER NOT NULL,
        -- The ids of the commits that it reverts, and of the squash that took it to the trunk.
        undoes TEXT, squashed_as TEXT, PRIMARY KEY (clone, branch, id)
    );
    CREATE INDEX commits_by_squash ON commits (squashed_as) WHERE squashed_as NOT NULL;
    CREATE INDEX reverting_commits ON commits (passage) WHERE undoes NOT NULL;
    CREATE INDEX commits_by_id ON commits (id);
    CREATE INDEX commits_by_patch ON commits (patch);
    CREATE INDEX commits_by_passage ON commits (passage);
    CREATE TABLE reverts (
        reverted TEXT NOT NULL, passage TEXT NOT NULL, PRIMARY KEY (reverted, passage)
    ) WITHOUT ROWID;
    -- The branch that it was said on, until that is merged. `placed` once this has been looked up.
    ALTER TABLE passages ADD COLUMN unmerged TEXT;
    ALTER TABLE passages ADD COLUMN placed INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX passages_to_place ON passages (branch) WHERE NOT placed;
    CREATE INDEX unmerged_passages ON passages (unmerged) WHERE unmerged NOT NULL;
    ALTER TABLE cells ADD COLUMN unmerged TEXT;
    -- What becomes of a cell on a branch that is not merged yet.
    CREATE TABLE branch_outcomes (
        cell INTEGER NOT NULL, branch TEXT NOT NULL, said_at TEXT NOT NULL, status TEXT NOT NULL,
        successor TEXT
    );
    CREATE INDEX branch_outcomes_by_cell ON branch_outcomes (cell);

    ALTER TABLE cells ADD COLUMN anchored INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX cells_to_anchor ON cells (anchored);
    CREATE TABLE anchors (
        number INTEGER PRIMARY KEY AUTOINCREMENT, cell INTEGER NOT NULL, commit_id TEXT NOT NULL,
        anchor TEXT NOT NULL
    );
    CREATE INDEX anchors_by_cell ON anchors (cell);
    -- A working tree as last seen: the branches whose work it holds, and how its code stands to
    -- each anchor. Those after `checked` are still to be held against `head`.
    CREATE TABLE views (
        number INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL UNIQUE,
        stamp TEXT NOT NULL DEFAULT '', branches TEXT NOT NULL DEFAULT '[]',
        head TEXT NOT NULL DEFAULT '', checked INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE checks (
        anchor INTEGER NOT NULL, view INTEGER NOT NULL, path TEXT NOT NULL, reason TEXT NOT NULL,
        commit_id TEXT NOT NULL, memo TEXT NOT NULL, PRIMARY KEY (anchor, view)
    ) WITHOUT ROWID;
    CREATE TRIGGER anchor_dropped AFTER DELETE ON anchors BEGIN
        DELETE FROM checks WHERE anchor = old.number;
    END;
    CREATE TRIGGER cell_dropped AFTER DELETE ON cells BEGIN
        DELETE FROM anchors WHERE cell = old.number;
        DELETE FROM branch_outcomes WHERE cell = old.number;
    END;
    """,
    """
    CREATE INDEX outdated_cells ON cells (number)
        WHERE status = 'superseded' OR corrected_at NOT NULL;
    -- For a search that names a time.
    CREATE INDEX passages_by_time ON passages (said_at);
    -- For where work on a branch stopped.
    CREATE INDEX passages_by_branch ON passages (coalesce(unmerged, branch), said_at)
        WHERE kind = 'conversation';
    -- For the file hook. `store/lookups.py` has the queries.
    CREATE INDEX anchors_by_path ON anchors (anchor ->> 'path');
    CREATE INDEX checks_by_path ON checks (view, path);
    CREATE INDEX passages_by_first_file ON passages (files ->> 0)
        WHERE json_array_length(files) BETWEEN 1 AND 3;
    CREATE INDEX passages_by_second_file ON passages (files ->> 1)
        WHERE json_array_length(files) BETWEEN 1 AND 3;
    CREATE INDEX passages_by_third_file ON passages (files ->> 2)
        WHERE json_array_length(files) BETWEEN 1 AND 3;
    """,
    """
    -- For `hookmem sync`, and empty without it. `store/journal.py` explains them.
    CREATE TABLE sync_edits (number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE);
    CREATE TABLE sync_arrivals (key TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE sync_files (
        path TEXT PRIMARY KEY, blob TEXT NOT NULL, outdated INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
    CREATE TABLE sync_records (
        key TEXT PRIMARY KEY, clock INTEGER NOT NULL DEFAULT 0, digest TEXT NOT NULL DEFAULT '',
        file TEXT, label TEXT, lines TEXT
    );
    CREATE INDEX sync_records_by_file ON sync_records (file);
    CREATE INDEX sync_records_by_label ON sync_records (label) WHERE label NOT NULL;
    """,
)

REGISTRY_MIGRATIONS = (
    """
    CREATE TABLE projects (
        id TEXT PRIMARY KEY, root TEXT NOT NULL,
        -- The set-up under which nothing was left to learn. Empty while there is work.
        settled_for TEXT, announced INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE folders (path TEXT PRIMARY KEY, project TEXT NOT NULL);
    CREATE TABLE checkouts (
        git_folder TEXT PRIMARY KEY, project TEXT NOT NULL, stamp TEXT NOT NULL,
        remote TEXT NOT NULL, root_commit TEXT NOT NULL, head TEXT NOT NULL
    );
    -- Claude Code's folders that we are installed in, and whether their history may be learned.
    CREATE TABLE accounts (folder TEXT PRIMARY KEY, history INTEGER NOT NULL);
    CREATE TABLE transcripts (
        path TEXT PRIMARY KEY, watermark INTEGER NOT NULL DEFAULT 0, seen TEXT,
        broken_lines INTEGER NOT NULL DEFAULT 0, unknown_records INTEGER NOT NULL DEFAULT 0,
        problem TEXT, read_at TEXT
    );
    CREATE TABLE sections (
        path TEXT PRIMARY KEY, root TEXT NOT NULL, project TEXT NOT NULL, created TEXT NOT NULL,
        exclude_file TEXT, exclude_line TEXT
    );
    """,
    """
    -- A row for each attempt: its worst case at first, then what the service counted.
    CREATE TABLE spending (
        number INTEGER PRIMARY KEY, service TEXT NOT NULL, at REAL NOT NULL,
        tokens INTEGER NOT NULL
    );
    CREATE INDEX spending_by_time ON spending (at);
    CREATE TABLE services (
        name TEXT PRIMARY KEY, last_success_at REAL, last_error TEXT, last_error_at REAL,
        stalled_since REAL, failures INTEGER NOT NULL DEFAULT 0
    );
    -- Each time that llm.provider changed. Consent is given to one choice.
    CREATE TABLE llm_choices (
        number INTEGER PRIMARY KEY AUTOINCREMENT, provider TEXT NOT NULL, made_at TEXT NOT NULL
    );
    -- How much of the file was there at the latest choice, and when its conversation last ended.
    ALTER TABLE transcripts ADD COLUMN llm_watermark INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE transcripts ADD COLUMN ended_at REAL;
    ALTER TABLE projects ADD COLUMN has_llm_work INTEGER NOT NULL DEFAULT 0;
    UPDATE projects SET settled_for = '' WHERE settled_for IS NOT NULL;
    """,
    """
    -- Checksums of the lines in the last few versions written, to tell what a person changed.
    ALTER TABLE sections ADD COLUMN versions TEXT NOT NULL DEFAULT '[]';
    """,
    """
    -- So that each store's vectors get their sketches.
    UPDATE projects SET settled_for = '' WHERE settled_for IS NOT NULL;
    """,
    """
    -- What `hookmem sync` keeps between runs. `sync/state.py` has the keys.
    CREATE TABLE sync (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    """,
)
