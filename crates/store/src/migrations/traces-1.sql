-- Times are nanoseconds since 1970. A trace whose spans have been let go keeps its row, with no bytes.
CREATE TABLE traces (
    key INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    file TEXT,
    revision INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL DEFAULT 0,
    -- Whether the columns below, and its calls and tools, follow from all its batches.
    is_reckoned INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL DEFAULT '',
    service TEXT NOT NULL DEFAULT '',
    start INTEGER NOT NULL DEFAULT 0,
    finish INTEGER NOT NULL DEFAULT 0,
    spans INTEGER NOT NULL DEFAULT 0,
    is_running INTEGER NOT NULL DEFAULT 0,
    errors INTEGER NOT NULL DEFAULT 0,
    world TEXT,
    conversation TEXT
) STRICT;
CREATE INDEX kept_by_change ON traces (changed, bytes) WHERE bytes > 0;
CREATE INDEX kept_by_start ON traces (start) WHERE bytes > 0;
CREATE INDEX unreckoned ON traces (key) WHERE NOT is_reckoned;

-- Spans that came together, as MessagePack under zstd. `revision` is the trace's after them.
CREATE TABLE batches (trace INTEGER NOT NULL, revision INTEGER NOT NULL, spans BLOB NOT NULL) STRICT;
CREATE UNIQUE INDEX batches_by_trace ON batches (trace, revision);

-- Each request to a model, once. One that came from a file is not `own`, and is no part of the sums.
CREATE TABLE calls (
    trace INTEGER NOT NULL,
    span INTEGER NOT NULL,
    is_own INTEGER NOT NULL,
    start INTEGER NOT NULL,
    round INTEGER NOT NULL,
    model TEXT NOT NULL,
    seconds REAL,
    first_token REAL,
    has_tokens INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    reasoning INTEGER NOT NULL,
    -- The span gave its cost, so no price applies.
    is_stated INTEGER NOT NULL,
    dollars REAL,
    PRIMARY KEY (trace, span)
) STRICT, WITHOUT ROWID;
CREATE INDEX own_calls ON calls (start) WHERE is_own;

CREATE TABLE tools (
    trace INTEGER NOT NULL,
    span INTEGER NOT NULL,
    start INTEGER NOT NULL,
    name TEXT NOT NULL,
    seconds REAL NOT NULL,
    has_failed INTEGER NOT NULL,
    PRIMARY KEY (trace, span)
) STRICT, WITHOUT ROWID;

-- Sums by the quarter of an hour, of which every time zone's days are made. The triggers keep them.
CREATE TABLE model_sums (
    quarter INTEGER NOT NULL,
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    reasoning INTEGER NOT NULL,
    dollars REAL NOT NULL,
    unpriced INTEGER NOT NULL,
    -- Of the unpriced, those that no price would help.
    uncounted INTEGER NOT NULL,
    timed INTEGER NOT NULL,
    seconds REAL NOT NULL,
    streamed INTEGER NOT NULL,
    first_token REAL NOT NULL,
    PRIMARY KEY (quarter, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE tool_sums (
    quarter INTEGER NOT NULL,
    name TEXT NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    seconds REAL NOT NULL,
    longest REAL NOT NULL,
    PRIMARY KEY (quarter, name)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER call_added AFTER INSERT ON calls WHEN new.is_own BEGIN
    INSERT INTO model_sums VALUES (
        new.start / 900000000000, new.model, 1, new.input, new.output, new.cache_read, new.cache_write, new.reasoning,
        ifnull(new.dollars, 0), new.dollars IS NULL, NOT (new.has_tokens OR new.is_stated),
        new.seconds IS NOT NULL, ifnull(new.seconds, 0), new.first_token IS NOT NULL, ifnull(new.first_token, 0)
    ) ON CONFLICT DO UPDATE SET
        calls = calls + 1, input = input + excluded.input, output = output + excluded.output,
        cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
        reasoning = reasoning + excluded.reasoning, dollars = dollars + excluded.dollars,
        unpriced = unpriced + excluded.unpriced, uncounted = uncounted + excluded.uncounted,
        timed = timed + excluded.timed, seconds = seconds + excluded.seconds,
        streamed = streamed + excluded.streamed, first_token = first_token + excluded.first_token;
END;

CREATE TRIGGER call_removed AFTER DELETE ON calls WHEN old.is_own BEGIN
    UPDATE model_sums SET
        calls = calls - 1, input = input - old.input, output = output - old.output,
        cache_read = cache_read - old.cache_read, cache_write = cache_write - old.cache_write,
        reasoning = reasoning - old.reasoning, dollars = dollars - ifnull(old.dollars, 0),
        unpriced = unpriced - (old.dollars IS NULL), uncounted = uncounted - (NOT (old.has_tokens OR old.is_stated)),
        timed = timed - (old.seconds IS NOT NULL), seconds = seconds - ifnull(old.seconds, 0),
        streamed = streamed - (old.first_token IS NOT NULL), first_token = first_token - ifnull(old.first_token, 0)
    WHERE quarter = old.start / 900000000000 AND model = old.model;
END;

CREATE TRIGGER call_repriced AFTER UPDATE OF dollars ON calls WHEN new.is_own BEGIN
    UPDATE model_sums SET
        dollars = dollars - ifnull(old.dollars, 0) + ifnull(new.dollars, 0),
        unpriced = unpriced - (old.dollars IS NULL) + (new.dollars IS NULL)
    WHERE quarter = new.start / 900000000000 AND model = new.model;
END;

CREATE TRIGGER tool_added AFTER INSERT ON tools BEGIN
    INSERT INTO tool_sums VALUES (new.start / 900000000000, new.name, 1, new.has_failed, new.seconds, new.seconds)
    ON CONFLICT DO UPDATE SET
        calls = calls + 1, failures = failures + excluded.failures, seconds = seconds + excluded.seconds,
        longest = max(longest, excluded.longest);
END;

CREATE TRIGGER tool_removed AFTER DELETE ON tools BEGIN
    UPDATE tool_sums SET calls = calls - 1, failures = failures - old.has_failed, seconds = seconds - old.seconds
    WHERE quarter = old.start / 900000000000 AND name = old.name;
END;

CREATE TABLE documents (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
