-- Each hash is the SHA-256 of a token, which is stored nowhere. What is revoked stays, so that it can say so.
CREATE TABLE keys (
    hash BLOB PRIMARY KEY, name TEXT NOT NULL, revoked INTEGER NOT NULL DEFAULT 0, state TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX working_keys ON keys (name) WHERE NOT revoked;
CREATE TABLE sign_ins (hash BLOB PRIMARY KEY, key BLOB NOT NULL, expires INTEGER NOT NULL) STRICT;
CREATE INDEX sign_ins_by_key ON sign_ins (key);
CREATE TABLE shares (
    id TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE, board TEXT NOT NULL, revoked INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL
) STRICT;
CREATE INDEX shares_by_board ON shares (board);
CREATE TABLE audit (number INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
