CREATE TABLE templates (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;

-- `is_last` marks what the latest replacement or deletion of a board took away.
CREATE TABLE versions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    board TEXT NOT NULL,
    cause TEXT NOT NULL,
    is_last INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    title TEXT NOT NULL,
    updated INTEGER NOT NULL,
    components INTEGER NOT NULL,
    state TEXT NOT NULL
) STRICT;
CREATE INDEX versions_by_board ON versions (board);
CREATE INDEX versions_by_worth ON versions (is_last);

INSERT INTO counters VALUES ('version_bytes', 0);
CREATE TRIGGER version_added AFTER INSERT ON versions BEGIN
    UPDATE counters SET value = value + octet_length(NEW.state) WHERE name = 'version_bytes';
END;
CREATE TRIGGER version_dropped AFTER DELETE ON versions BEGIN
    UPDATE counters SET value = value - octet_length(OLD.state) WHERE name = 'version_bytes';
END;

INSERT INTO versions (board, cause, is_last, kept, title, updated, components, state)
SELECT id, 'replaced', 1, state ->> '$.updated', coalesce(nullif(state ->> '$.board.title', ''), id),
    state ->> '$.updated', json_array_length(state, '$.board.components'), state
FROM previous_boards ORDER BY rowid;
DROP TABLE previous_boards;
