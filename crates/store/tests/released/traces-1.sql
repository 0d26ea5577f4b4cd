BEGIN TRANSACTION;
CREATE TABLE batches (trace INTEGER NOT NULL, revision INTEGER NOT NULL, spans BLOB NOT NULL) STRICT;
INSERT INTO "batches" VALUES(1,3,X'28B52FFD60D6011D0A00B6903E3850C5261D546D163AC4507C6C85C3FACADC970E7231813B1D0777806234B2E576245208B23B11895D4ED018D757D71C376F2AA6F62FC227092E002E002F0025CBA8A3B6F464FC412E5E76F4E427A9DE636A3D636E21C935DD8EA8F751B7AEE02272C18D840BA5F2A7B13D1601E7961FE8734DB75A86ADF11B5750AD3D664221DFF301C66E0511458EF19E0940E844432A5946D79E6342691871A4DC56CF6D61754CE50C75995FAC552D3F211E4B5A31AFB3C15809D03002416F18D58A7921061CD97BEEDDD3B8A08C011CD97BEEDD67228B7A51CCEDE150C1903167A80C735BEFF91EF1910309CDF7630A001AB806BBB3B95058109852E43E0B1B006B7072B3EABE8C71801E5E161DE096A4ACBCB665C2D321393B52B6CDFC1BD73FEE9231563EB302CA059C942D936D17D0CD04706FB846A6A48619CD0E260377800C45D005');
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
INSERT INTO "calls" VALUES(1,2,1,1800000002000000000,1,'gpt-4o',3.0,0.5,1,1000000,0,0,0,0,0,2.5);
CREATE TABLE documents (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "documents" VALUES('prices','{"dated":"2026-08-21","models":[{"model":"claude-fable-5-1","since":0,"above":0,"input":10.0,"output":50.0,"cache_read":0.25,"cache_write":12.5,"context":null}]}');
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
INSERT INTO "model_sums" VALUES(2000000,'gpt-4o',1,1000000,0,0,0,0,2.5,0,0,1,3.0,1,0.5);
CREATE TABLE tool_sums (
    quarter INTEGER NOT NULL,
    name TEXT NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    seconds REAL NOT NULL,
    longest REAL NOT NULL,
    PRIMARY KEY (quarter, name)
) STRICT, WITHOUT ROWID;
INSERT INTO "tool_sums" VALUES(2000000,'look',1,1,2.0,2.0);
CREATE TABLE tools (
    trace INTEGER NOT NULL,
    span INTEGER NOT NULL,
    start INTEGER NOT NULL,
    name TEXT NOT NULL,
    seconds REAL NOT NULL,
    has_failed INTEGER NOT NULL,
    PRIMARY KEY (trace, span)
) STRICT, WITHOUT ROWID;
INSERT INTO "tools" VALUES(1,3,1800000003000000000,'look',2.0,1);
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
INSERT INTO "traces" VALUES(1,X'00000000000000000000000000000007',NULL,3,333,1798793769383066613,1,'invoke_agent scout','',1800000001000000000,1800000005000000000,3,0,1,NULL,'c');
CREATE INDEX kept_by_change ON traces (changed, bytes) WHERE bytes > 0;
CREATE INDEX kept_by_start ON traces (start) WHERE bytes > 0;
CREATE INDEX unreckoned ON traces (key) WHERE NOT is_reckoned;
CREATE UNIQUE INDEX batches_by_trace ON batches (trace, revision);
CREATE INDEX own_calls ON calls (start) WHERE is_own;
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
COMMIT;
PRAGMA user_version = 1;
